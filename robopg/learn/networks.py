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
        weights = torch.rand(sum(self._lengths), generator=generator) * 2 - 1
        for weight, bias in self.layers(weights):
            weight /= math.sqrt(weight.shape[1])
            bias /= math.sqrt(weight.shape[1])
        return weights

    def layers(self, weights: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Views of each layer's weight (copies, inputs, outputs) and bias (copies, 1, outputs)."""
        parts = iter(weights.split(self._lengths))
        for inputs, outputs in self._layers:
            yield next(parts).view(self._copies, inputs, outputs), next(parts).view(self._copies, 1, outputs)

    def __call__(self, weights: Tensor, x: Tensor, copies: int | None = None) -> Tensor:
        """(batch, inputs) to (copies, batch, outputs), by all copies or the first few.

        Hidden layers work in the precision of the weights. The last is float32: bfloat16 would round a value of 1,000
        to steps of 4, more than most rewards.
        """
        *hidden, last = ((w[:copies], b[:copies]) if copies else (w, b) for w, b in self.layers(weights))
        x = x.to(weights.dtype).expand(copies or self._copies, -1, -1).contiguous()
        for depth, (weight, bias) in enumerate(hidden):
            x = torch.baddbmm(bias, x.relu_() if depth else x, weight)
            if self.layer_norm:
                x = functional.layer_norm(x, x.shape[-1:], eps=LAYER_NORM_EPSILON)
        return torch.baddbmm(last[1].float(), x.float().relu_(), last[0].float())


def q_values(
    critics: Network, weights: Tensor, observation: Tensor, action: Tensor, copies: int | None = None
) -> Tensor:
    """Q(s, a) of each critic: (copies, batch)."""
    return critics(weights, torch.cat([observation, action], dim=1), copies).squeeze(2)
