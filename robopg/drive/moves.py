"""The motions that the driver makes by itself, without a policy."""

from collections.abc import Callable

import numpy as np

from robopg.arrays import Floats
from robopg.drive.motion import Motion
from robopg.errors import RobopgError

_GENTLE_SPEED, _GENTLE_BRAKING, _FINAL_APPROACH = 0.4, 0.2, 10.0
_THERE = 1e-3
_STUCK = 1.0


class Barred(RobopgError):
    """The envelope leaves no way."""


class Move:
    """Gentle, straight lines through joint space."""

    def __init__(self, name: str, route: Callable[[Floats], list[Floats] | None]) -> None:
        """`route` gives the poses to go through from where the arm has come to rest, if there is a clear way."""
        self._name, self._route = name, route
        self._left: list[Floats] | None = None
        self._stuck = 0.0

    def velocity(self, motion: Motion) -> Floats | None:
        """This tick's joint speeds; None once at rest at the end."""
        if self._left is None:
            if not motion.at_rest:
                return motion.still
            self._left = self._route(motion.command.position[0])
            if self._left is None:
                raise Barred(
                    f"No straight way to the {self._name} pose is clear of the floor, the keep-outs and the arm."
                )
        while self._left:
            gap = self._left[0] - motion.command.position[0]
            if np.abs(gap).max() >= _THERE:
                return self._towards(gap, motion)
            if not motion.at_rest:
                return motion.still
            self._left.pop(0)
        return None

    def _towards(self, gap: Floats, motion: Motion) -> Floats:
        envelope = motion.envelope
        self._stuck = self._stuck + envelope.tick if motion.at_rest else 0.0
        if self._stuck >= _STUCK:
            raise Barred(f"The envelope bars the way to the {self._name} pose.")
        size = np.maximum(np.abs(gap), 1e-9)
        speed = np.minimum(_GENTLE_SPEED * envelope.speed, np.sqrt(2 * _GENTLE_BRAKING * envelope.acceleration * size))
        return gap * min(_FINAL_APPROACH, float((speed / size).min()))
