"""Soft actor-critic with automatic temperature (Haarnoja et al., 2018, "Algorithms and Applications")."""

import math

import torch
from torch import Tensor

from robopg.learn.actions import Actions
from robopg.learn.algorithms.interfaces import Head
from robopg.learn.buffer import Batch
from robopg.learn.distributions import squashed_gaussian
from robopg.learn.networks import Network, q_values
from robopg.learn.optimiser import Weights, descend, follow, tracked, trainable
from robopg.learn.run import Run

LOG_STD = (-20.0, 2.0)


class SAC:
    head: Head = "squashed_gaussian"

    def __init__(self, run: Run, observations: int, actions: Actions) -> None:
        self.run, self.target_entropy = run, run.entropy * actions.size
        self.actor = Network.of(run, observations, 2 * actions.size)
        self.critics = Network.of(run, observations + actions.size, 1, copies=2)

    def initial(self, generator: torch.Generator) -> Weights:
        critics = self.critics.initial(generator)
        return {
            **trainable("actor", self.actor.initial(generator)),
            **trainable("critics", critics),
            **trainable("log_temperature", critics.new_full((), math.log(self.run.temperature))),
            "target_critics": critics.clone(),
        }

    def sample(self, actor: Tensor, observation: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.actor(actor, observation).squeeze(0).chunk(2, dim=1)
        return squashed_gaussian(mean, log_std.clamp(*LOG_STD), noise)

    def explore(self, weights: Weights, observation: Tensor, noise: Tensor) -> Tensor:
        return self.sample(weights["actor"], observation, noise)[0]

    def target(self, weights: Weights, batch: Batch, noise: Tensor) -> Tensor:
        """y = r + γ·(min Q′(s′, a′) − α·log π(a′|s′)), with a′ ~ π(s′)."""
        action, log_probability = self.sample(weights["actor"], batch.next_observation, noise)
        value = q_values(self.critics, weights["target_critics"], batch.next_observation, action).amin(dim=0)
        return batch.reward + batch.discount * (value - weights["log_temperature"].exp() * log_probability)

    def update_critics(self, weights: Weights, batch: Batch, target: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """Each Q moves to y, and Q′ follows."""
        critics = tracked(weights, "critics")
        loss = (q_values(self.critics, critics, batch.observation, batch.action) - target).square().mean()
        critics = descend(weights, "critics", critics, loss, rate)
        return loss, {"critics": critics, "target_critics": follow(weights, "target_critics", critics, self.run.tau)}

    def update_actor(self, weights: Weights, batch: Batch, noise: Tensor, rate: Tensor) -> tuple[Tensor, Weights]:
        """π minimises α·log π(a|s) − min Q(s, a), and α rises while the entropy is under its target."""
        actor, log_temperature = tracked(weights, "actor"), tracked(weights, "log_temperature")
        action, log_probability = self.sample(actor, batch.observation, noise)
        value = q_values(self.critics, weights["critics"], batch.observation, action).amin(dim=0)
        loss = (weights["log_temperature"].exp() * log_probability - value).mean()
        surplus = -log_probability.detach().mean() - self.target_entropy
        return loss, {
            "actor": descend(weights, "actor", actor, loss, rate),
            "log_temperature": descend(weights, "log_temperature", log_temperature, log_temperature * surplus, rate),
        }
