"""Advantage actor-critic (Mnih et al., 2016). A3C is this loss on processes that share their weights."""

from torch import Tensor

from robopg.learn.algorithms.actor_critic import ActorCritic
from robopg.learn.optimiser import Weights
from robopg.learn.rollout import Rollout, Samples, gae


class A2C(ActorCritic):
    def estimate(self, weights: Weights, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """A by GAE(λ), and V learns A + V. At λ = 1 those are the paper's n-step returns."""
        value = self.values(weights, rollout)
        advantage = gae(rollout, value, self.run.gamma, self.run.gae_lambda)
        return advantage, advantage + value[:-1]

    def objective(self, log_probability: Tensor, samples: Samples) -> Tensor:
        """∇J = E[∇log π(a|s)·A(s, a)]."""
        return samples.mean(log_probability * samples.advantage)
