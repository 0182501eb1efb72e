"""What an arm works with: a table, the part on it, and the hand that touches both. Lengths are in metres."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from robopg.arm.geometry import Box, Capsules, Vector
from robopg.settings import Settings, unstored

TABLE = "table"
_STICKING_OUT = 0.005
Friction = Annotated[float, Field(ge=0.01, le=5)]


class Table(Settings):
    """A keep-out like any other, unless the task has the hand work on it."""

    box: Box
    press: Annotated[float, Field(ge=0, le=0.05)] = 0.02
    """How far into it a working hand may be commanded. The servos give, so this bounds the force."""
    force: PositiveFloat = 20.0
    """The hardest that the hand may meet the table or the part, N. An episode with more has failed."""
    touched: bool = unstored(False)
    """Whether the hand works on it. The policy's task decides, whatever an arm file says."""

    @property
    def top(self) -> float:
        return self.box.high[2]


class Part(Settings):
    shape: Literal["box", "cylinder", "sphere"] = "box"
    size: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    """From side to side along x, y and z. A cylinder stands upright."""
    mass: Annotated[float, Field(ge=0.001, le=100)]
    friction: Friction = 0.5
    """On the table."""

    @model_validator(mode="after")
    def _round(self) -> Self:
        equal = {"box": 1, "cylinder": 2, "sphere": 3}[self.shape]
        if len(set(self.size[:equal])) > 1:
            raise ValueError(f"a {self.shape} needs the first {equal} values of size to be equal.")
        return self


class Finger(Settings):
    """In the last link's frame, with the gripper closed."""

    position: Vector
    axis: Vector
    """It turns about this as the gripper's angle grows. With the hand's `travel`, it slides along it to open."""
    capsules: Annotated[Capsules, Field(min_length=1)]

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if np.linalg.norm(self.axis) < 1e-6:
            raise ValueError("axis cannot be zero.")
        return self


class Hand(Settings):
    """The true shape of what touches, in the last link's frame. That link's own capsules are too generous for it."""

    capsules: Capsules = ()
    """What is fixed to the link: a palm, a stick, a sponge."""
    fingers: Annotated[tuple[Finger, ...], Field(max_length=4)] = ()
    """The gripper moves them all alike."""
    travel: PositiveFloat | None = None
    """How far fingers that slide move from closed to open."""
    friction: Friction = 1.0

    @model_validator(mode="after")
    def _has_shape(self) -> Self:
        if not self.closed:
            raise ValueError("a hand needs capsules or fingers.")
        return self

    @property
    def closed(self) -> Capsules:
        return (*self.capsules, *(capsule for finger in self.fingers for capsule in finger.capsules))


def uncovered(capsules: Capsules, cover: Capsules) -> Capsules:
    """Those that stick out of `cover` by more than a few millimetres."""
    sticking_out = []
    for capsule in capsules:
        points, depth = np.linspace(capsule.start, capsule.end, 32), np.full(32, -np.inf)
        for each in cover:
            along, away = np.subtract(each.end, each.start), points - each.start
            shares = np.clip(away @ along / (along @ along or 1), 0, 1)
            depth = np.maximum(depth, each.radius - np.linalg.norm(away - np.outer(shares, along), axis=1))
        if depth.min() < capsule.radius - _STICKING_OUT:
            sticking_out.append(capsule)
    return tuple(sticking_out)
