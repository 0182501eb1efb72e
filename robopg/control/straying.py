"""How far a healthy arm may be from its command. The driver stops one that is further, and `rank` predicts that."""

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats

PERSISTENCE = 0.05
"""Straying for this long is a fault, s."""
_LAG = 0.07
"""How far in time a healthy joint may be from its command, s: bus delay, and friction that the model gets wrong."""
_SPEED_MEMORY = 0.15


class Straying:
    def __init__(self, arm: Arm, period: float) -> None:
        """`period` is the time from one call of `excess` to the next."""
        self._tracking, self._fading = arm.column("limits.tracking"), np.exp(-period / _SPEED_MEMORY)
        self._speed = np.zeros(len(arm.joints))

    def excess(self, error: Floats, command_velocity: Floats, age: float) -> Floats:
        """Positive where a joint strays: (..., joints), rad. `age` is the measurement's."""
        self._speed = np.maximum(self._speed * self._fading, np.abs(command_velocity))
        return np.abs(error) - self._tracking - (age + _LAG) * self._speed
