"""An algorithm with its weights."""

from collections.abc import Callable

import torch
from torch import Tensor

from robopg.arrays import Singles
from robopg.learn import normaliser
from robopg.learn.algorithm import Algorithm
from robopg.learn.optimiser import Weights
from robopg.learn.run import Run
from robopg.learn.sac import SAC
from robopg.learn.td3 import TD3

ALGORITHMS: dict[str, Callable[[Run, int, int], Algorithm]] = {"sac": SAC, "td3": TD3}


class Agent:
    """Actions are in [−1, 1] until `in_bounds` maps them to the environment's."""

    def __init__(self, run: Run, observations: int, low: Singles, high: Singles) -> None:
        self.run, self.device = run, torch.device(run.device)
        self.center, self.half_range = (high + low) / 2, (high - low) / 2
        self.algorithm = ALGORITHMS[run.algo](run, observations, len(low))
        initial = self.algorithm.initial(torch.Generator().manual_seed(run.seed % 2**63))
        self.weights = {name: t.to(self.device) for name, t in (initial | normaliser.initial(observations)).items()}

    def in_bounds(self, action: Singles) -> Singles:
        return action * self.half_range + self.center

    def act(self, observation: Singles) -> Singles:
        """What the exported policy does."""
        output = self.algorithm.actor(self.weights["actor"], self.seen(self.weights, self._tensor(observation)))
        return self.in_bounds(output[0, :, : len(self.center)].tanh().cpu().numpy())

    def absorb(self, observations: Singles) -> None:
        normaliser.absorb(self.weights, self._tensor(observations))

    def seen(self, weights: Weights, observation: Tensor) -> Tensor:
        return normaliser.normalised(weights, observation) if self.run.normalise else observation

    def _tensor(self, array: Singles) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
