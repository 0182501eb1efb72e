"""Where one frame lies in another."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from robopg.arm.vectors import Quaternion, compose, rotate, turn_about
from robopg.arrays import Floats
from robopg.settings import Settings

_Metres = Annotated[float, Field(ge=-50, le=50)]
_AXES: Any = np.eye(3).tolist()
_UNITS: Any = np.eye(4).tolist()


class Placement(Settings):
    position: tuple[_Metres, _Metres, _Metres] = (0.0, 0.0, 0.0)
    """Of the inner frame's origin, in the outer one."""
    orientation: Quaternion | None = None
    rpy: tuple[float, float, float] | None = None
    """In place of `orientation`: turns about the outer frame's x, then y, then z, as in URDF, rad."""

    @model_validator(mode="after")
    def _one_turn(self) -> Self:
        if self.orientation and self.rpy:
            raise ValueError("give orientation or rpy, not both.")
        if self.orientation and abs((norm := math.hypot(*self.orientation)) - 1) > 0.05:
            raise ValueError(f"orientation is a quaternion w, x, y, z, which has length 1; this has {norm:.3g}.")
        if self.rpy and max(map(abs, self.rpy)) > math.tau + 0.01:
            raise ValueError("rpy is in radians: a quarter turn is 1.5708.")
        return self

    @property
    def turn(self) -> Quaternion:
        turn = self.orientation or _UNITS[0]
        for axis, angle in zip(_AXES, self.rpy or (), strict=False):
            turn = compose(turn_about(axis, angle), turn)
        w, x, y, z = (float(part) / math.hypot(*turn) for part in turn)
        return w, x, y, z

    @property
    def matrix(self) -> Floats:
        """Its columns are the inner frame's axes."""
        return np.array([rotate(self.turn, axis) for axis in _AXES]).T

    def outward(self, inner: Any) -> Floats:
        """Points or poses, (..., 3 | 7), from the inner frame to the outer."""
        values = np.array(inner, float)
        values[..., :3] = values[..., :3] @ self.matrix.T + self.position
        if values.shape[-1] > 3:
            values[..., 3:] = values[..., 3:] @ np.array([compose(self.turn, unit) for unit in _UNITS])
        return values

    @classmethod
    def at(cls, pose: Floats) -> Self:
        return cls.parse({"position": pose[:3].tolist(), "orientation": pose[3:].tolist()}, "A frame")

    @property
    def inverse(self) -> Self:
        return self.at(np.r_[-self.matrix.T @ self.position, np.multiply(self.turn, [1, -1, -1, -1])])
