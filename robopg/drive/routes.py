"""The ways between the rest pose and home that the driver takes by itself, as straight lines through joint space."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from robopg.arm import Arm, Box
from robopg.arrays import Floats
from robopg.control.envelope import Envelope
from robopg.control.postures import Postures
from robopg.control.ways import detour

_SAMPLES = 100
_NEARLY = 0.05
_CANDIDATES, _SEARCHES = 2000, 4
_LIFTS = np.array([0.06, 0.1, 0.14, 0.2])


def rest_pose(arm: Arm) -> Floats:
    return np.clip(arm.column("rest"), *map(arm.column, ("limits.lowest_command", "limits.highest_command")))


def clear(envelope: Envelope, *poses: Floats) -> bool:
    """Whether the lines through them keep the clearance, or at least no less room than there is at the first."""
    least = np.minimum(envelope.room(poses[0]), 0) - 1e-6
    return all((envelope.room(np.linspace(a, b, _SAMPLES)) >= least).all() for a, b in pairwise(poses))


def straight(envelope: Envelope, end: Floats, start: Floats) -> list[Floats] | None:
    return [end] if clear(envelope, start, end) else None


class Routes:
    """They keep the whole clearance from a table, even if the policy's hand need not, and pass over any part on it."""

    def __init__(self, arm: Arm) -> None:
        arm = arm.touching(False)
        self._low, self._home, self._rest = Envelope(arm), arm.column("home"), rest_pose(arm)
        self._postures, self._has_table = Postures(_over_the_part(arm)), arm.table is not None
        self._high, self._over_home = self._postures.envelope, next(self._above(self._home))
        self._round = self._way_round()

    def home(self, start: Floats) -> list[Floats] | None:
        if np.abs(start - self._home).max() < _NEARLY:
            return straight(self._low, self._home, start)
        down = [self._home] * (self._over_home is not self._home)
        route = self._first_clear(start, [self._over_home], [*self._round, self._over_home])
        return route and route + down

    def rest(self, start: Floats) -> list[Floats] | None:
        last = [*self._round, self._rest]
        return self._first_clear(start, [self._rest], [self._over_home, *last], last)

    def _first_clear(self, start: Floats, *routes: Sequence[Floats]) -> list[Floats] | None:
        for over in self._above(start):
            for route in routes:
                if clear(self._high, over, *route):
                    return [over] * (over is not start) + list(route)
        return None

    def _above(self, pose: Floats) -> Iterator[Floats]:
        """Poses from which to set off: at a table, those with the tool straight above that are high enough."""
        postures = self._postures
        if high := not self._has_table or postures.clear(pose[None]).all():
            yield pose
        if self._has_table:
            goals = postures.kinematics.pose(pose) + np.outer(_LIFTS, np.eye(7)[2])
            lifted, _ = postures.solved(goals, np.tile(pose, (len(goals), 1)))
            yield from (each for each in lifted[postures.clear(lifted)] if clear(self._low, pose, each))
            if not high:
                yield pose

    def _way_round(self) -> list[Floats]:
        """Where something such as a table is between the two: the pose that makes the shortest detour, if any does."""
        envelope, home = self._high, self._over_home
        if clear(envelope, self._rest, home):
            return []
        stops = (detour(envelope, self._rest, home, home, _CANDIDATES, seed) for seed in range(_SEARCHES))
        return next(([it] for it in stops if it is not None and clear(envelope, self._rest, it, home)), [])


def _over_the_part(arm: Arm) -> Arm:
    """With a table as much higher as its part is."""
    if not (arm.table and arm.part):
        return arm
    box = Box(low=arm.table.box.low, high=(*arm.table.box.high[:2], arm.table.top + arm.part.size[2]))
    return arm.model_copy(update={"table": arm.table.model_copy(update={"box": box})})
