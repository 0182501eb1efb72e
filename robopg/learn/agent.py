"""An algorithm with its weights: what acts and what learns."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from robopg.arrays import Singles
from robopg.learn import normaliser
from robopg.learn.algorithm import Algorithm
from robopg.learn.buffer import Batch
from robopg.learn.optimiser import Weights
from robopg.learn.run import Run
from robopg.learn.sac import SAC
from robopg.learn.td3 import TD3
from robopg.learn.tracing import Update, traced

ALGORITHMS: dict[str, Callable[[Run, int, int], Algorithm]] = {"sac": SAC, "td3": TD3}

_WORTH_TRACING = 2000
"""Tracing pays for itself from about this many updates."""


class Agent:
    """Arrays in and out. Actions are in [−1, 1] until `in_bounds` maps them to the environment's."""

    def __init__(self, run: Run, observations: int, low: Singles, high: Singles) -> None:
        self.run, self.device = run, torch.device(run.device)
        self.center, self.half_range = (high + low) / 2, (high - low) / 2
        self.algorithm = ALGORITHMS[run.algo](run, observations, len(low))
        generator = torch.Generator(self.device).manual_seed(run.seed % 2**63)
        self.weights = self.algorithm.initial(generator) | normaliser.initial(observations, self.device)
        self.updates = 0
        self._steps: dict[bool, Update] = {}

    def in_bounds(self, action: Singles) -> Singles:
        return action * self.half_range + self.center

    def act(self, observation: Singles) -> Singles:
        """What the exported policy does."""
        output = self.algorithm.actor(self.weights["actor"], self._seen(self.weights, self._tensor(observation)))
        return self.in_bounds(output[0, :, : len(self.center)].tanh().cpu().numpy())

    def explore(self, observation: Singles, rng: np.random.Generator) -> Singles:
        seen = self._seen(self.weights, self._tensor(observation))
        return self.algorithm.explore(self.weights["actor"], seen, self._noise(rng, len(seen))).cpu().numpy()

    def absorb(self, observations: Singles) -> None:
        normaliser.absorb(self.weights, self._tensor(observations))

    def prepare_update(self, batch: tuple[Singles, ...], rate: float, rng: np.random.Generator) -> Callable[[], Tensor]:
        """The next update, to run on any thread. It returns the critics' loss, and the actor's if that is due."""
        self.updates += 1
        with_actor = self.updates % self.run.actor_every == 0
        noise = self._noise(rng, 2, self.run.batch)
        tensors = (*map(self._tensor, batch), noise, noise.new_full((), rate), *self.weights.values())
        if with_actor not in self._steps:
            step = partial(self._update, with_actor)
            long = self.run.steps * self.run.updates / self.run.envs >= _WORTH_TRACING
            self._steps[with_actor] = traced(step, tensors) if long and self.device.type == "cpu" else step
        return partial(self._steps[with_actor], *tensors)

    def _update(self, with_actor: bool, /, *tensors: Tensor) -> Tensor:
        observation, action, reward, discount, next_observation, noise, rate, *values = tensors
        weights = dict(zip(self.weights, values, strict=True))
        batch = Batch(self._seen(weights, observation), action, reward, discount, self._seen(weights, next_observation))
        losses = [self.algorithm.update_critics(weights, batch, noise[0], rate)]
        if with_actor:
            losses.append(self.algorithm.update_actor(weights, batch, noise[1], rate))
        return torch.stack(losses)

    def _seen(self, weights: Weights, observation: Tensor) -> Tensor:
        return normaliser.normalised(weights, observation) if self.run.normalise else observation

    def _noise(self, rng: np.random.Generator, *shape: int) -> Tensor:
        return self._tensor(rng.standard_normal((*shape, len(self.center)), np.float32))

    def _tensor(self, array: Singles) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
