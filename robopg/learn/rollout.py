"""What an on-policy algorithm learns from, and the estimator of its advantages."""

from itertools import pairwise
from typing import NamedTuple

from torch import Tensor


class Rollout(NamedTuple):
    """Consecutive steps of all the copies, each of shape (time, env, ...).

    `observation` and `action` have one more row than the rest: where the last step led, and what the policy would do
    there. The row after an episode's end holds its final observation, and is not `valid`: it is no transition.
    """

    observation: Tensor
    action: Tensor
    reward: Tensor
    terminated: Tensor
    valid: Tensor


class Samples(NamedTuple):
    """A rollout's transitions, as one update takes them. Values are in the units of the value normaliser."""

    observation: Tensor
    action: Tensor
    log_probability: Tensor
    """Of the action, before this rollout's first update."""
    advantage: Tensor
    target: Tensor
    """What the critic should say."""
    share: Tensor
    """Of each row in a mean. It is zero for the rows that only pad the batch to its fixed size."""

    def mean(self, values: Tensor) -> Tensor:
        return (values * self.share).sum()


def gae(rollout: Rollout, value: Tensor, gamma: float, lam: float) -> Tensor:
    """Aₜ = δₜ + γλ·Aₜ₊₁ with δₜ = rₜ + γ·Vₜ₊₁ − Vₜ (Schulman et al., 2016). `value` is (time + 1, env).

    A time limit is not an ending: only `terminated` stops the bootstrap. Either stops the sum.
    """
    advantage = (rollout.reward + gamma * value[1:] * ~rollout.terminated - value[:-1]) * rollout.valid
    carried = (gamma * lam * rollout.valid).to(advantage.dtype)
    for (later, _), (now, share) in pairwise(reversed(list(zip(advantage, carried, strict=True)))):
        now.addcmul_(share, later)
    return advantage
