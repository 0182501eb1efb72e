"""Ways through joint space: straight if that is clear, and else by one more posture."""

import numpy as np

from robopg.arrays import Floats
from robopg.control.envelope import Envelope
from robopg.control.task import length

_SPARE, _SAMPLES, _AT_ONCE = 0.01, 12, 16
_CANDIDATES = 256
"""So few that a driver tries them all in a tick or two, with the arm at rest."""
_PASSED = 0.2
"""An arm this near the posture on its way goes on to the last, rad."""


def detour(envelope: Envelope, start: Floats, end: Floats, home: Floats, candidates: int) -> Floats | None:
    """Of so many postures, the one that makes the shortest way which looks clear at a dozen places on each leg."""
    rng = np.random.default_rng(0)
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
    """For each arm, from its start to its end: (arms, joints). Where no way is found, it is the straight one."""

    def __init__(self, envelope: Envelope, starts: Floats, ends: Floats, home: Floats) -> None:
        self._ends, self.posture = ends, ends.copy()
        """Where each is to head now."""
        room = envelope.room(np.linspace(starts, ends, 2 * _SAMPLES)).reshape(
            2 * _SAMPLES, len(ends), len(envelope.bounds.margins.shapes.pairs)
        )
        for arm in np.flatnonzero((room < np.minimum(room[0], 0) - 1e-6).any(axis=(0, 2))):
            if (stop := detour(envelope, starts[arm], ends[arm], home, _CANDIDATES)) is not None:
                self.posture[arm] = stop

    def follow(self, position: Floats) -> None:
        self.posture = np.where((length(position - self.posture) < _PASSED)[:, None], self._ends, self.posture)

    def left(self, position: Floats) -> Floats:
        """The length of the rest of each, rad."""
        return length(position - self.posture) + length(self.posture - self._ends)
