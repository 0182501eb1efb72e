"""Networks as functions of one flat vector of weights, so that an optimiser step is a handful of operations."""

import math
from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

LAYER_NORM_EPSILON = 1e-5


class Network:
    """`copies` independent perceptrons with ReLU, run as one. LayerNorm, where used, has no weights of its own."""

    def __init__(self, sizes: tuple[int, ...], *, layer_norm: bool, copies: int = 1) -> None:
        self.layer_norm, self._copies = layer_norm, copies
        self._layers = list(pairwise(sizes))
        self._lengths = [copies * rows * outputs for inputs, outputs in self._layers for rows in (inputs, 1)]

    def initial(self, generator: torch.Generator) -> Tensor:
        """Uniform in ±1/√inputs, as `torch.nn.Linear`."""
        weights = torch.rand(sum(self._lengths), generator=generator, device=generator.device) * 2 - 1
        for weight, bias in self.layers(weights):
            weight /= math.sqrt(weight.shape[1])
            bias /= math.sqrt(weight.shape[1])
        return weights

    def layers(self, weights: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Views of each layer's weight (copies, inputs, outputs) and bias (copies, 1, outputs)."""
        parts = iter(weights.split(self._lengths))
        for inputs, outputs in self._layers:
            yield next(parts).view(self._copies, inputs, outputs), next(parts).view(self._copies, 1, outputs)

    def __call__(self, weights: Tensor, x: Tensor) -> Tensor:
        """(batch, inputs) to (copies, batch, outputs)."""
        *hidden, (last_weight, last_bias) = self.layers(weights)
        x = x.expand(self._copies, -1, -1)
        for weight, bias in hidden:
            x = torch.baddbmm(bias, x, weight)
            if self.layer_norm:
                x = functional.layer_norm(x, x.shape[-1:], eps=LAYER_NORM_EPSILON)
            x = x.relu()
        return torch.baddbmm(last_bias, x, last_weight)


def q_values(critics: Network, weights: Tensor, observation: Tensor, action: Tensor) -> Tensor:
    """Q(s, a) of each critic: (copies, batch)."""
    return critics(weights, torch.cat([observation, action], dim=1)).squeeze(2)
