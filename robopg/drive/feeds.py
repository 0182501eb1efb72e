"""The latest reading of each named input, on its way from any thread to the control loop."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robopg.arm import Placement
from robopg.arrays import Floats
from robopg.control.goals import with_unit_turn
from robopg.control.spec import GOAL, PART, ControlSpec
from robopg.control.terms import POINT, POSE
from robopg.errors import InputError
from robopg.settings import suggestion

_FURTHEST = 100.0
"""No point that an arm has to do with is further from its base, m."""


class Sighting(NamedTuple):
    value: Floats
    time: float
    """When it was true, on the driver's clock."""


class Feeds:
    def __init__(self) -> None:
        self._latest: dict[str, Sighting] = {}
        self._lock = threading.Lock()

    def put(self, name: str, sighting: Sighting) -> None:
        """One that is older than the last is dropped."""
        with self._lock:
            if name not in self._latest or sighting.time >= self._latest[name].time:
                self._latest[name] = sighting

    def latest(self, name: str, size: int) -> Sighting | None:
        """The size may be another since the policy changed."""
        sighting = self._latest.get(name)
        return sighting if sighting and len(sighting.value) == size else None


def checked_reading(spec: ControlSpec, name: str, value: ArrayLike, age: float) -> Floats:
    """A pose will do for a point."""
    fed = spec.fed
    if name not in fed:
        takes = f"it takes {', '.join(fed)}.{suggestion(name, fed)}" if fed else "it takes none."
        raise InputError(f"The policy is fed no input {name!r:.60}: {takes}")
    try:
        values = np.array(value, dtype=np.float64).ravel()
        values = values[:POINT] if (len(values), fed[name].size) == (POSE, POINT) else values.reshape(fed[name].size)
    except (TypeError, ValueError):
        raise InputError(f"{name} is {fed[name].size} numbers; got {value!r:.60}.") from None
    if not np.isfinite(values).all():
        raise InputError(f"{name} is not finite. While there is no reading, send none: the arm then holds.")
    if not 0 <= age < np.inf:
        raise InputError(f"age is how many seconds ago the reading was true, 0 or more; got {age}.")
    is_point = name == GOAL or (name == PART and spec.arm.part) or any(name in term.points for term in spec.observation)
    if is_point and np.abs(values[:3]).max() > _FURTHEST:
        raise InputError(f"{name} is in metres, and {values[:3].tolist()} is over {_FURTHEST:g} m away.")
    return with_unit_turn(values, name) if is_point and len(values) == POSE else values


def in_base_frame(values: Floats, name: str, frame: str, camera: Placement | None) -> Floats:
    if frame == "base":
        return values
    if frame != "camera":
        raise InputError(f"frame is 'base' or 'camera', not {frame!r:.60}.")
    if camera is None:
        raise InputError("The driver's arm file has no [camera]. Find it with: robopg locate-camera")
    if len(values) not in (POINT, POSE):
        raise InputError(f"{name} is {len(values)} numbers, and so neither a point nor a pose: it has no frame.")
    return camera.outward(with_unit_turn(values, name) if len(values) == POSE else values)
