"""Ways through joint space: straight if that is clear, and else by one more posture."""

import numpy as np

from robopg.arrays import Bools, Floats
from robopg.control.envelope import Envelope
from robopg.control.postures import Postures
from robopg.control.task import length

_SPARE, _SAMPLES, _AT_ONCE = 0.01, 12, 16
_CANDIDATES, _EVERY = 64, 0.5
"""So few that a driver tries them all within a tick; and other ones again so much later, s."""
_CAUGHT, _LOST = 0.05, 0.08
"""From the tool to a goal that moves, m."""
_PASSED = 0.3
"""An arm this near the posture on its way goes on to the last, rad."""


def detour(
    envelope: Envelope, start: Floats, end: Floats, home: Floats, candidates: int, seed: int = 0
) -> Floats | None:
    """Of so many postures, the one that makes the shortest way which looks clear at a dozen places on each leg."""
    rng = np.random.default_rng(seed)
    middles = (start + end) / 2 + rng.random((candidates, 1)).round() * (home - (start + end) / 2)
    stops = middles + rng.uniform(0, 1.2, (candidates, 1)) * rng.standard_normal(middles.shape)
    stops = np.clip(stops, envelope.lowest, envelope.highest)
    least = np.minimum(envelope.room(np.array([start, end])).min(axis=0) - 1e-6, _SPARE)
    stops = stops[(envelope.room(stops) >= least).all(axis=1)]
    stops = stops[np.argsort(length(stops - start) + length(stops - end))]
    for first in range(0, len(stops), _AT_ONCE):
        some = stops[first : first + _AT_ONCE]
        for leg_end in start, end:
            legs = np.linspace(some, leg_end, _SAMPLES + 2)[1:-1]
            some = some[(envelope.room(legs) >= least).reshape(_SAMPLES, len(some), len(least)).all(axis=(0, 2))]
        if len(some):
            return some[0]
    return None


class Ways:
    """For each arm, from its start to its end: (arms, joints). A policy cuts corners, so a way is looked at anew."""

    def __init__(self, envelope: Envelope, starts: Floats, ends: Floats, home: Floats, period: float) -> None:
        """`period` is the time from one call of `follow` to the next."""
        self._envelope, self._ends, self._home = envelope, ends, home
        self._calls, self._every = 0, max(1, round(_EVERY / period))
        self.posture = ends
        """Where each is to head now. Where no way is found, it stays as it was."""
        self._look(starts)

    def follow(self, position: Floats) -> None:
        self.posture = np.where((length(position - self.posture) < _PASSED)[:, None], self._ends, self.posture)
        self._calls += 1
        if self._calls % self._every == 0:
            self._look(position)

    def left(self, position: Floats) -> Floats:
        """The length of the rest of each, rad."""
        return length(position - self.posture) + length(self.posture - self._ends)

    def _look(self, position: Floats) -> None:
        before, self.posture = self.posture, self._ends.copy()
        arms = np.flatnonzero(length(position - self._ends) > _PASSED)
        arms = arms[self._blocked(position[arms], self._ends[arms])]
        for arm, lost in zip(arms, self._blocked(position[arms], before[arms]), strict=True):
            ends = position[arm], self._ends[arm]
            stop = detour(self._envelope, *ends, self._home, _CANDIDATES, self._calls) if lost else None
            self.posture[arm] = before[arm] if stop is None else stop

    def _blocked(self, starts: Floats, ends: Floats) -> Bools:
        room = self._envelope.room(np.linspace(starts, ends, 2 * _SAMPLES))
        room = room.reshape(2 * _SAMPLES, len(ends), room.shape[1])
        return np.asarray((room < np.minimum(room[0], 0) - 1e-6).any(axis=(0, 2)))


class Guide:
    """The input `posture`, for arms on their way to goals."""

    def __init__(self, postures: Postures, position: Floats, goal: Floats, period: float, moving: bool) -> None:
        """An arm needs no guide once it has caught up with a goal that is `moving`: its posture is then its own."""
        self._postures, self._period, self._moving, self._time = postures, period, moving, 0.0
        self._guided = self._away(position, goal) > _LOST if moving else np.ones(len(goal), bool)
        self._set_out(position, goal)

    def follow(self, position: Floats, goal: Floats) -> None:
        """Call once for each decision after the first."""
        self._time += self._period
        if self._moving:
            away = self._away(position, goal)
            self._guided &= away > _CAUGHT
            if self._time >= _EVERY - 1e-9:
                self._guided |= away > _LOST
                self._set_out(position, goal)
                return
        self._ways.follow(position)
        self.posture = np.where(self._guided[:, None], self._ways.posture, position)

    def left(self, position: Floats) -> Floats:
        return self._ways.left(position) * self._guided

    def _set_out(self, position: Floats, goal: Floats) -> None:
        postures, ends, self._time = self._postures, position.copy(), 0.0
        if self._guided.any():
            ends[self._guided], found = postures.best(goal[self._guided])
            self._guided[self._guided] = found | (not self._moving)
        self._ways = Ways(postures.envelope, position, ends, postures.home, self._period)
        self.posture = np.where(self._guided[:, None], self._ways.posture, position)

    def _away(self, position: Floats, goal: Floats) -> Floats:
        return length(self._postures.kinematics.tool(position) - goal)
