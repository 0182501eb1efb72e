"""A stochastic policy's distribution over actions, for a batch of states. A sample is a function of given noise."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

_LOG_ROOT_2_PI = math.log(2 * math.pi) / 2


class Softmax(NamedTuple):
    """Actions are one-hot, (batch, choices)."""

    logits: Tensor

    def sample(self, noise: Tensor) -> Tensor:
        """With standard Gumbel noise, the largest sum is a draw from the softmax."""
        return torch.zeros_like(noise).scatter(1, (self.logits + noise).argmax(dim=1, keepdim=True), 1.0)

    def log_probability(self, action: Tensor) -> Tensor:
        return (self.logits.log_softmax(dim=1) * action).sum(dim=1)

    def entropy(self) -> Tensor:
        return -self.log_probability(self.logits.softmax(dim=1))


class Gaussian(NamedTuple):
    mean: Tensor
    log_std: Tensor
    """(actions,): the same in every state."""

    def sample(self, noise: Tensor) -> Tensor:
        return torch.addcmul(self.mean, self.log_std.exp(), noise)

    def log_probability(self, action: Tensor) -> Tensor:
        distance = (action - self.mean) * self.log_std.neg().exp()
        return -0.5 * distance.square().sum(dim=1) - (self.log_std + _LOG_ROOT_2_PI).sum()

    def entropy(self) -> Tensor:
        return (self.log_std + (0.5 + _LOG_ROOT_2_PI)).sum()


def squashed_gaussian(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """a = tanh(u) with u = μ + σ·ε, and log π(a) = Σ log N(u) − log(1 − tanh²u). Shapes (batch, actions), (batch,).

    The Jacobian term is written as 2·(log 2 − u − softplus(−2u)), which stays finite where tanh saturates.
    """
    u = torch.addcmul(mean, log_std.exp(), noise)
    each = (u + softplus(-2 * u)).mul(2).sub(log_std).addcmul(noise, noise, value=-0.5)
    return u.tanh(), each.sum(dim=1) - mean.shape[1] * (math.log(4) + _LOG_ROOT_2_PI)
