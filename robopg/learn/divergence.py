"""Noticing that learning has come apart."""

import math
from collections.abc import Mapping

from robopg.errors import RobopgError

_SUSPECT, _HOPELESS = 10, 1e4
"""Times the largest return. Both are wide, since entropy counts as reward, and a critic may overshoot and recover."""


class Diverged(RobopgError):
    @classmethod
    def at(cls, step: int, cause: str) -> "Diverged":
        return cls(f"Training diverged at step {step:,}: {cause}. Try a lower learning_rate.")


def check_losses(losses: Mapping[str, float], step: int) -> None:
    for name, loss in losses.items():
        if not math.isfinite(loss):
            raise Diverged.at(step, f"the loss of the {name.removeprefix('loss/')} is {loss}")


class CriticWatch:
    """Bootstrapped values can grow without end and yet stay finite for hours."""

    def __init__(self, gamma: float) -> None:
        self._horizon, self._largest_reward, self._first_error = 1 / max(1 - gamma, 1e-4), 1.0, 0.0

    def note_reward(self, size: float) -> None:
        self._largest_reward = max(self._largest_reward, size)

    def sound(self, loss: float, step: int) -> bool:
        """Whether the critics' error is one that returns, or their untrained start, can account for."""
        error, possible = math.sqrt(loss), self._largest_reward * self._horizon
        self._first_error = self._first_error or error
        times = error / max(possible, self._first_error)
        if times > _HOPELESS:
            raise Diverged.at(step, f"the critics are off by {error:.2g}, though no return can be over {possible:.2g}")
        return times <= _SUSPECT
