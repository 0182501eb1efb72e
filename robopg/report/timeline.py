"""A run's ticks in a fixed number of time slots, so that a chart's size does not grow with the log."""

import numpy as np

from robopg.arrays import Bools, Floats, Integers
from robopg.logs import Log

_MOST_SLOTS = 400


class Timeline:
    def __init__(self, log: Log) -> None:
        """`log` has at least one tick."""
        self._start = log.start
        self.duration = float(log.ticks.time.max()) - log.start + log.arm.tick
        self.size = int(np.clip(self.duration / (2 * log.arm.tick), 1, _MOST_SLOTS))
        self.centers = (np.arange(self.size) + 0.5) * self.duration / self.size
        self._ticks = self.slots(log.ticks.time)
        self._counts = np.maximum(np.bincount(self._ticks, minlength=self.size), 1)

    def slots(self, time: Floats) -> Integers:
        return np.clip(((time - self._start) / self.duration * self.size).astype(np.int64), 0, self.size - 1)

    def share(self, ticks: Bools) -> Floats:
        """The share of each slot's ticks that are marked."""
        return np.bincount(self._ticks[ticks], minlength=self.size) / self._counts
