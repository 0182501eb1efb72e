"""What the agent and the off-policy learner need from an algorithm. The on-policy ones extend `ActorCritic`."""

from typing import Literal, Protocol

import torch
from torch import Tensor

from robopg.learn.buffer import Batch
from robopg.learn.networks import Network
from robopg.learn.optimiser import Weights

Head = Literal["tanh", "squashed_gaussian", "gaussian", "softmax"]


class Algorithm(Protocol):
    """Observations arrive normalised, and actions are in the form that `Actions` describes."""

    actor: Network
    """Its weights are named `actor`."""
    head: Head
    """How the actor's first outputs become an action."""

    def initial(self, generator: torch.Generator) -> Weights: ...

    def explore(self, weights: Weights, observation: Tensor, noise: Tensor) -> Tensor:
        """Noise is standard Gumbel for a softmax, and otherwise standard normal. Zeros give the action to deploy."""


class OffPolicyAlgorithm(Algorithm, Protocol):
    """`target` and the two updates run at the same time.

    So an update changes weights only through `descend` and `follow`, and returns the copies that they give. No two
    updates change the same weights.
    """

    def target(self, weights: Weights, batch: Batch, noise: Tensor) -> Tensor:
        """What the critics should say of each transition."""

    def update_critics(self, weights: Weights, batch: Batch, target: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """Returns the loss, and the weights that change."""

    def update_actor(self, weights: Weights, batch: Batch, noise: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """Returns the loss, and the weights that change."""
