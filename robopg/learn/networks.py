"""Networks as functions of one flat vector of weights, so that an optimiser step is a handful of operations."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from robopg.learn.run import Activation, Run

LAYER_NORM_EPSILON = 1e-5


class Network:
    """`copies` independent perceptrons, run as one. LayerNorm, where used, has no weights of its own."""

    def __init__(
        self, sizes: tuple[int, ...], *, layer_norm: bool, activation: Activation = "relu", copies: int = 1
    ) -> None:
        self.layer_norm, self.activation, self._copies = layer_norm, activation, copies
        self._activate = Tensor.relu_ if activation == "relu" else Tensor.tanh_
        self._layers = list(pairwise(sizes))
        self._lengths = [copies * rows * outputs for inputs, outputs in self._layers for rows in (inputs, 1)]

    @classmethod
    def of(cls, run: Run, inputs: int, outputs: int, copies: int = 1) -> Self:
        return cls((inputs, *run.hidden, outputs), layer_norm=run.layer_norm, activation=run.activation, copies=copies)

    def initial(self, generator: torch.Generator, gain: float = 1.0, last_gain: float = 1.0) -> Tensor:
        """Uniform in ±gain/√inputs. A gain of 1 is `torch.nn.Linear`'s, and √6 is He's."""
        weights = torch.rand(sum(self._lengths), generator=generator) * 2 - 1
        for depth, (weight, bias) in enumerate(self.layers(weights), 1):
            last = depth == len(self._layers)
            weight /= math.sqrt(weight.shape[1]) / (last_gain if last else gain)
            bias /= math.sqrt(weight.shape[1]) / (last_gain if last else 1)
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
            x = torch.baddbmm(bias, self._activate(x) if depth else x, weight)
            if self.layer_norm:
                x = functional.layer_norm(x, x.shape[-1:], eps=LAYER_NORM_EPSILON)
        return torch.baddbmm(last[1].float(), self._activate(x.float()), last[0].float())


def q_values(
    critics: Network, weights: Tensor, observation: Tensor, action: Tensor, copies: int | None = None
) -> Tensor:
    """Q(s, a) of each critic: (copies, batch)."""
    return critics(weights, torch.cat([observation, action], dim=1), copies).squeeze(2)
