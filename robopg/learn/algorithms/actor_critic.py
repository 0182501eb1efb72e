"""What the on-policy algorithms share: a softmax or Gaussian policy, and a critic."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

from robopg.learn import normaliser
from robopg.learn.actions import Actions
from robopg.learn.algorithms.interfaces import Head
from robopg.learn.distributions import Gaussian, Softmax
from robopg.learn.networks import Network
from robopg.learn.optimiser import Weights, trainable
from robopg.learn.rollout import Rollout, Samples
from robopg.learn.run import Run


class ActorCritic(ABC):
    """With a shared trunk, the value is the actor's last output, and there is no other network."""

    whole_episodes = False
    """Whether a rollout is an episode of each copy, rather than `horizon` steps."""
    minibatches = False
    """Whether a rollout is gone through `epochs` times in batches of `batch`, rather than once and whole."""
    critic_sees_action = False

    def __init__(self, run: Run, observations: int, actions: Actions) -> None:
        self.run, self.actions = run, actions
        self.head: Head = "softmax" if actions.discrete else "gaussian"
        self.actor = Network.of(run, observations, actions.size + run.shared_trunk)
        self.critic = Network.of(run, observations + actions.size * self.critic_sees_action, 1)

    @abstractmethod
    def estimate(self, weights: Weights, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """The weight of each step's score function, and its critic's target: (time, env), in the reward's units."""

    @abstractmethod
    def objective(self, log_probability: Tensor, samples: Samples) -> Tensor:
        """What the actor climbs, given log π(a|s) by its present weights."""

    def actor_loss(self, weights: Weights, samples: Samples) -> Tensor:
        output = self.actor(weights["actor"], samples.observation).squeeze(0)
        policy = self._distribution(weights, output)
        loss = -self.objective(policy.log_probability(samples.action), samples)
        if self.run.entropy_bonus:
            loss = loss - self.run.entropy_bonus * samples.mean(policy.entropy())
        return loss + self._value_loss(output[:, -1], samples) if self.run.shared_trunk else loss

    def critic_loss(self, weights: Weights, samples: Samples) -> Tensor:
        return self._value_loss(self._critic(weights, samples.observation, samples.action), samples)

    def initial(self, generator: torch.Generator) -> Weights:
        """The last layers start near zero, so the first policy is the same in every state."""
        networks = {"actor": self.actor} | (
            {"critic": self.critic} if self.run.baseline and not self.run.shared_trunk else {}
        )
        weights = normaliser.initial("value", 1)
        for name, network in networks.items():
            weights |= trainable(name, network.initial(generator, gain=math.sqrt(6), last_gain=0.01))
        if self.head == "gaussian":
            weights |= trainable("log_std", torch.full((self.actions.size,), math.log(self.run.initial_deviation)))
        return weights

    def policy(self, weights: Weights, observation: Tensor) -> Softmax | Gaussian:
        return self._distribution(weights, self.actor(weights["actor"], observation).squeeze(0))

    def explore(self, weights: Weights, observation: Tensor, noise: Tensor) -> Tensor:
        return self.policy(weights, observation).sample(noise)

    def values(self, weights: Weights, rollout: Rollout) -> Tensor:
        """The critic on every row, (time + 1, env), in the reward's units."""
        value = self._critic(weights, rollout.observation.flatten(0, 1), rollout.action.flatten(0, 1))
        shift, scale = normaliser.shift_and_scale(weights, "value")
        return (value / scale + shift).view(rollout.action.shape[:2])

    def _value_loss(self, value: Tensor, samples: Samples) -> Tensor:
        return self.run.value_weight * samples.mean((value - samples.target).square())

    def _distribution(self, weights: Weights, output: Tensor) -> Softmax | Gaussian:
        output = output[:, :-1] if self.run.shared_trunk else output
        return Softmax(output) if self.head == "softmax" else Gaussian(output, weights["log_std"].float())

    def _critic(self, weights: Weights, observation: Tensor, action: Tensor) -> Tensor:
        if self.run.shared_trunk:
            return self.actor(weights["actor"], observation)[0, :, -1]
        if self.critic_sees_action:  # as the environment took it
            observation = torch.cat([observation, action.clamp(-1, 1) if self.actions.bounded else action], dim=1)
        return self.critic(weights["critic"], observation).view(-1)
