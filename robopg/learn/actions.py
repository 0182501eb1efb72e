"""An environment's actions, and the way to them from an algorithm's."""

import numpy as np
from numpy.typing import ArrayLike

from robopg.arrays import Singles

_NO_BOUND = 1e30
"""Some environments write the largest float where they mean infinity."""


class Actions:
    """To an algorithm, a discrete action is one-hot, and a bounded one is in [−1, 1]. An unbounded one is itself."""

    def __init__(self, low: ArrayLike, high: ArrayLike, *, discrete: bool = False) -> None:
        """The bounds of a discrete action are its first and its last number."""
        self.low, self.high = np.clip([low, high], -_NO_BOUND, _NO_BOUND).astype(np.float32)
        self.discrete, self.size = discrete, int(self.high[0] - self.low[0]) + 1 if discrete else len(self.low)
        bounded = np.maximum(-self.low, self.high) < _NO_BOUND
        self.bounded = bool(bounded.all())
        self.center = np.where(bounded, (self.high + self.low) / 2, np.zeros_like(self.low).clip(self.low, self.high))
        self.half_range = np.where(bounded, (self.high - self.low) / 2, 1)

    def for_environment(self, action: Singles) -> Singles:
        if self.discrete:
            return action.argmax(axis=1, keepdims=True).astype(np.float32) + self.low
        return np.minimum(np.maximum(action * self.half_range + self.center, self.low), self.high)
