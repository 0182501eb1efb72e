"""What a camera makes of a true value: late, off, noisy, and at times not there."""

from collections import deque

import numpy as np

from robopg.arm import Camera
from robopg.arrays import Floats
from robopg.control.state import Input
from robopg.control.task import length
from robopg.control.terms import POINT, POSE

_HIDDEN_EVERY = 2.0
_SPAN = 0.1
"""A pose's orientation is as noisy as if it were found from two points this far apart, m."""


class Sight:
    """One camera for each row of `first`, drawn from the ranges. Before `start`, all was as at `start`."""

    def __init__(self, camera: Camera, first: Floats, start: float, rng: np.random.Generator) -> None:
        count, self._rng = len(first), rng
        drawn = (rng.uniform(low, high, count) for _, (low, high) in camera)
        self._rate, self._delay, bias, self._noise, self._hidden = drawn
        self._shutter, self._hiding = rng.uniform(0, 1, count) / self._rate, rng.uniform(0, _HIDDEN_EVERY, count)
        way = rng.standard_normal(first.shape)
        way[:, POINT:] *= first.shape[1] != POSE
        self._bias = way * (bias / length(way))[:, None]
        self._oldest = camera.delay[1] + camera.hidden[1] + 2 / camera.rate[0]
        self._times, self._values = deque([start - 1e6, start]), deque([first, first])
        self._taken, self._seen = np.full(count, -np.inf), first

    def shown(self, time: float, value: Floats) -> None:
        """The truth, at times that rise. In between, it is taken to change evenly."""
        while len(self._times) > 2 and self._times[2] < self._times[-1] - self._oldest:
            self._times.popleft()
            self._values.popleft()
        self._times.append(time)
        self._values.append(value)

    def seen(self, now: float) -> Input:
        """The latest reading, and the age of its picture."""
        taken = self._last_picture(now - self._delay)
        into = (taken - self._hiding) % _HIDDEN_EVERY
        taken = np.where(into < self._hidden, self._last_picture(taken - into), taken)
        times, values, rows = np.array(self._times), np.array(self._values), np.arange(len(taken))
        after = np.searchsorted(times, taken).clip(1, len(times) - 1)
        share = ((taken - times[after - 1]) / (times[after] - times[after - 1])).clip(0, 1)[:, None]
        noise = self._noise[:, None] * self._rng.standard_normal(self._seen.shape)
        value = values[after - 1, rows] * (1 - share) + values[after, rows] * share + self._bias + noise
        if value.shape[1] == POSE:
            value[:, POINT:] += noise[:, POINT:] / (2 * _SPAN)
            value[:, POINT:] /= length(value[:, POINT:])[:, None]
        self._seen, self._taken = np.where((taken > self._taken + 1e-9)[:, None], value, self._seen), taken
        return Input(self._seen, now - taken)

    def _last_picture(self, before: Floats) -> Floats:
        return self._shutter + np.floor((before - self._shutter) * self._rate) / self._rate
