"""REINFORCE: the Monte-Carlo policy gradient (Williams, 1992), with a learnt baseline or without."""

import torch
from torch import Tensor

from robopg.learn.algorithms.actor_critic import ActorCritic
from robopg.learn.optimiser import Weights
from robopg.learn.rollout import Rollout, Samples, gae


class Reinforce(ActorCritic):
    whole_episodes = True

    def estimate(self, weights: Weights, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """G − b(s), with G = Σ γᵏ·rₜ₊ₖ to the episode's end. That is GAE at λ = 1, and the baseline learns G."""
        baseline = self.values(weights, rollout) if self.run.baseline else torch.zeros(rollout.action.shape[:2])
        advantage = gae(rollout, baseline, self.run.gamma, lam=1.0)
        return advantage, advantage + baseline[:-1]

    def objective(self, log_probability: Tensor, samples: Samples) -> Tensor:
        """∇J = E[∇log π(a|s)·(G − b(s))]."""
        return samples.mean(log_probability * samples.advantage)
