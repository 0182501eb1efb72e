"""Proximal policy optimisation with the clipped surrogate (Schulman et al., 2017)."""

import torch
from torch import Tensor

from robopg.learn.algorithms.a2c import A2C
from robopg.learn.rollout import Samples


class PPO(A2C):
    minibatches = True

    def objective(self, log_probability: Tensor, samples: Samples) -> Tensor:
        """E[min(ρ·A, clip(ρ, 1 − ε, 1 + ε)·A)], with ρ = π(a|s) / π_old(a|s), and A standardised over the batch."""
        centred = samples.advantage - samples.mean(samples.advantage)
        advantage = centred * (samples.mean(centred.square()) + 1e-12).rsqrt()
        ratio = (log_probability - samples.log_probability).exp()
        clipped = ratio.clamp(1 - self.run.clip, 1 + self.run.clip)
        return samples.mean(torch.minimum(ratio * advantage, clipped * advantage))
