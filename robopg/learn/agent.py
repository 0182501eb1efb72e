"""An algorithm with its weights."""

import torch
from torch import Tensor

from robopg.arrays import Singles
from robopg.learn import normaliser
from robopg.learn.actions import Actions
from robopg.learn.algorithms import ALGORITHMS
from robopg.learn.optimiser import Weights
from robopg.learn.run import Run
from robopg.policy.contract import Noise


class Agent:
    def __init__(self, run: Run, observations: int, actions: Actions) -> None:
        self.run, self.actions, self.device = run, actions, torch.device(run.device)
        self.algorithm = ALGORITHMS[run.algo](run, observations, actions)
        self.noise = Noise(kind="gumbel" if actions.discrete else "normal", size=actions.size)
        initial = self.algorithm.initial(torch.Generator().manual_seed(run.seed % 2**63))
        initial |= normaliser.initial("observation", observations)
        self.weights = {name: tensor.to(self.device) for name, tensor in initial.items()}

    def act(self, observation: Singles, noise: Singles | None = None) -> Singles:
        """What the exported policy does: with `noise`, the stochastic one."""
        seen = self.seen(self.weights, self._tensor(observation))
        drawn = seen.new_zeros(len(seen), self.actions.size) if noise is None else self._tensor(noise)
        return self.actions.for_environment(self.algorithm.explore(self.weights, seen, drawn).cpu().numpy())

    def absorb(self, observations: Singles) -> None:
        normaliser.absorb(self.weights, "observation", self._tensor(observations))

    def seen(self, weights: Weights, observation: Tensor) -> Tensor:
        return normaliser.normalised(weights, observation) if self.run.normalise else observation

    def _tensor(self, array: Singles) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
