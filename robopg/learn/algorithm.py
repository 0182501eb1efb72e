"""What the training loop needs from an algorithm."""

from typing import Protocol

import torch
from torch import Tensor

from robopg.learn.buffer import Batch
from robopg.learn.networks import Network
from robopg.learn.optimiser import Weights


class Algorithm(Protocol):
    """Observations arrive normalised, actions are in [−1, 1], and noise is standard normal."""

    actor: Network
    """Its weights are named `actor`. The tanh of its first outputs is the action to deploy."""

    def initial(self, generator: torch.Generator) -> Weights: ...

    def explore(self, actor: Tensor, observation: Tensor, noise: Tensor) -> Tensor: ...

    def update_critics(self, weights: Weights, batch: Batch, noise: Tensor, rate: Tensor) -> Tensor:
        """Returns the loss."""

    def update_actor(self, weights: Weights, batch: Batch, noise: Tensor, rate: Tensor) -> Tensor:
        """Returns the loss."""
