"""The ways between the rest pose and home that the driver takes by itself, as straight lines through joint space."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.envelope import Envelope
from robopg.control.postures import Postures
from robopg.control.task import length

_SAMPLES = 100
_CANDIDATES, _SPARE = 4000, 0.01
_LIFT = 0.08
"""A hand leaves the table upwards by this much, so as to sweep nothing off it, m."""


def rest_pose(arm: Arm) -> Floats:
    return np.clip(arm.column("rest"), *map(arm.column, ("limits.lowest_command", "limits.highest_command")))


def clear(envelope: Envelope, *poses: Floats) -> bool:
    """Whether the lines through them keep the clearance, or at least no less room than there is at the first."""
    least = np.minimum(envelope.room(poses[0]), 0) - 1e-6
    return all((envelope.room(np.linspace(a, b, _SAMPLES)) >= least).all() for a, b in pairwise(poses))


def straight(envelope: Envelope, end: Floats, start: Floats) -> list[Floats] | None:
    return [end] if clear(envelope, start, end) else None


class Routes:
    """They keep the whole clearance from the table, even if the policy's hand need not."""

    def __init__(self, arm: Arm) -> None:
        self._postures, self._touches = Postures(arm.touching(False)), bool(arm.table and arm.table.touched)
        self._envelope, self._home, self._rest = self._postures.envelope, arm.column("home"), rest_pose(arm)
        self._round = self._way_round()

    def home(self, start: Floats) -> list[Floats] | None:
        return self._first_clear(start, [self._home], [*self._round, self._home])

    def rest(self, start: Floats) -> list[Floats] | None:
        by_home = [self._home, *self._round, self._rest]
        return self._first_clear(start, [self._rest], by_home, [*self._round, self._rest])

    def _first_clear(self, start: Floats, *routes: Sequence[Floats]) -> list[Floats] | None:
        for first in self._lifted(start), []:
            for route in routes:
                if clear(self._envelope, start, *first, *route):
                    return [*first, *route]
        return None

    def _lifted(self, start: Floats) -> list[Floats]:
        if not self._touches or np.abs(start - self._rest).max() < np.abs(start - self._home).max():
            return []
        above = self._postures.kinematics.pose(start[None]) + _LIFT * np.eye(7)[2]
        return list(self._postures.solved(above, start[None])[0])

    def _way_round(self) -> list[Floats]:
        """Where something such as a table is between the two: the pose that makes the shortest detour, if any does."""
        if clear(self._envelope, self._rest, self._home):
            return []
        envelope, rng = self._envelope, np.random.default_rng(0)
        spread = rng.uniform(0, 1.5, (_CANDIDATES, 1)) * rng.standard_normal((_CANDIDATES, len(self._home)))
        poses = np.clip((self._home + self._rest) / 2 + spread, envelope.lowest, envelope.highest)
        least = np.minimum(envelope.room(np.array([self._home, self._rest])).min(axis=0) - 1e-6, _SPARE)
        for pose in poses[np.argsort(length(poses - self._home) + length(poses - self._rest))]:
            roughly = np.vstack([np.linspace(end, pose, 8)[1:] for end in (self._rest, self._home)])
            if (envelope.room(roughly) >= least).all() and clear(self._envelope, self._rest, pose, self._home):
                return [pose]
        return []
