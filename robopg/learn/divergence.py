"""Noticing that learning has come apart."""

import math
from collections.abc import Mapping

from robopg.errors import RobopgError

_MARGIN = 1e4
"""Wide, since entropy counts as reward too, and a critic may overshoot for a while and recover."""


def diverged(step: int, cause: str) -> RobopgError:
    return RobopgError(f"Training diverged at step {step:,}: {cause}. Try a lower learning_rate.")


def check_losses(losses: Mapping[str, float], step: int) -> None:
    for name, loss in losses.items():
        if not math.isfinite(loss):
            raise diverged(step, f"the loss of the {name.removeprefix('loss/')} is {loss}")


def check_critics(loss: float, largest_reward: float, gamma: float, step: int) -> None:
    """Bootstrapped values can grow without end and yet stay finite for hours."""
    possible = max(largest_reward, 1) / max(1 - gamma, 1e-4)
    if math.sqrt(loss) > _MARGIN * possible:
        cause = f"the critics are off by {math.sqrt(loss):.2g}, though no return so far can be over {possible:.2g}"
        raise diverged(step, cause)
