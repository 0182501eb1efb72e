"""What the training loop needs from an algorithm."""

from typing import Protocol

import torch
from torch import Tensor

from robopg.learn.buffer import Batch
from robopg.learn.networks import Network
from robopg.learn.optimiser import Weights


class Algorithm(Protocol):
    """Observations arrive normalised, actions are in [−1, 1], and noise is standard normal.

    `target` and the two updates run at the same time. So an update changes weights only through `descend` and
    `follow`, and returns the copies that they give. No two updates change the same weights.
    """

    actor: Network
    """Its weights are named `actor`. The tanh of its first outputs is the action to deploy."""

    def initial(self, generator: torch.Generator) -> Weights: ...

    def explore(self, actor: Tensor, observation: Tensor, noise: Tensor) -> Tensor: ...

    def target(self, weights: Weights, batch: Batch, noise: Tensor) -> Tensor:
        """What the critics should say of each transition."""

    def update_critics(self, weights: Weights, batch: Batch, target: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """Returns the loss, and the weights that change."""

    def update_actor(self, weights: Weights, batch: Batch, noise: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """Returns the loss, and the weights that change."""
