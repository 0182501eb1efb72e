"""One joint's signal through all of a recording's runs, laid end to end on one clock."""

from typing import NamedTuple

import numpy as np

from robopg.arrays import Bools, Floats, Integers
from robopg.logs import Recording
from robopg.logs.naming import is_gripper
from robopg.logs.recording import SIGNALS
from robopg.offline.audit.findings import MOST_SPANS, Span

_APART = 60.0
"""s between runs: more than any lag."""
_BLOCK = 2**16


class Track(NamedTuple):
    time: Floats
    """Strictly rising."""
    value: Floats
    edges: Integers
    """The first row of each run, and then the number of rows."""

    def at(self, time: Floats) -> Floats:
        return np.interp(time, self.time, self.value)

    def peak(self) -> float:
        return float(max(self.value.max(), -self.value.min()))

    def run_of(self, rows: Integers) -> Integers:
        return np.searchsorted(self.edges, rows, side="right") - 1

    def bounds(self) -> tuple[Floats, Floats]:
        """Each run's first and last time. NaN for a run that it has no sample in."""
        absent = np.where(np.diff(self.edges) > 0, 0, np.nan)
        first, last = self.edges[:-1].clip(max=len(self.time) - 1), self.edges[1:] - 1
        return self.time[first] + absent, self.time[last] + absent

    def unbroken(self) -> Bools:
        """For each step from one row to the next, whether it stays in a run."""
        within = np.ones(len(self.time) + 1, bool)
        within[self.edges] = False
        return within[1:-1]


class Tracks:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.joints = recording, recording.joints
        self.arm = [index for index, name in enumerate(self.joints) if not is_gripper(name)] or list(
            range(len(self.joints))
        )
        """The joints that are no gripper."""
        clocks = [[it.time for name, it in run.signals().items() if name in SIGNALS] for run in recording.runs]
        first = np.array([min(np.nanmin(time) for time in each) for each in clocks])
        last = np.array([max(np.nanmax(time) for time in each) for each in clocks])
        self._starts = first[0] + np.cumsum(np.r_[0, (last - first + _APART)[:-1]])
        self._shifts = self._starts - first

    def of(self, signal: str, joint: int) -> Track | None:
        """None if it has under two samples."""
        times, values = [], []
        for run, shift in zip(self.recording.runs, self._shifts, strict=True):
            time, value = getattr(run, signal).column(joint) if getattr(run, signal) else np.empty((2, 0))
            times.append(time + shift if shift else np.ascontiguousarray(time))
            values.append(np.ascontiguousarray(value))
        edges = np.cumsum([0, *map(len, times)])
        if edges[-1] < 2:
            return None
        if len(times) == 1:
            return Track(times[0], values[0], edges)
        return Track(np.concatenate(times), np.concatenate(values), edges)

    def spans(self, start: Floats, end: Floats) -> list[Span]:
        """The first of these stretches, each on its run's own clock."""
        runs = (np.searchsorted(self._starts, start[:MOST_SPANS] + _APART / 2) - 1).clip(0).tolist()
        return [
            Span(run=run, start=first - self._shifts[run], end=last - self._shifts[run])
            for run, first, last in zip(runs, start, end, strict=False)
        ]


def stretches(true: Bools) -> tuple[Integers, Integers]:
    """Where each stretch of True starts, and the index after its end."""
    changes = np.flatnonzero(np.diff(true, prepend=False, append=False))
    return changes[::2], changes[1::2]


def blocks(count: int) -> list[slice]:
    """Pieces to work on. The system hands out each large array afresh, which takes longer than the work on it."""
    return [slice(start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK)]


def some(count: int, most: int) -> Integers:
    """Up to `most` of `count` rows, in order. Evenly spaced ones could keep step with a motion that repeats."""
    return np.arange(count) if count <= most else np.unique(np.random.default_rng(0).integers(count, size=most))
