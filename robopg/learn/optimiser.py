"""Adam on flat vectors. Its state lies beside the weights, so that an update is a function of tensors alone."""

from typing import Any

import torch
from torch import Tensor

Weights = dict[str, Tensor]
"""Everything that an algorithm learns, by name."""

_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}


def trainable(name: str, initial: Tensor) -> Weights:
    return {
        name: initial,
        f"{name}.momentum": torch.zeros_like(initial),
        f"{name}.power": torch.zeros_like(initial),
        f"{name}.steps": initial.new_zeros(()),
    }


def learnt(weights: Weights) -> Weights:
    """Without the optimiser's and the normalisers' state."""
    return {name: tensor for name, tensor in weights.items() if "." not in name}


def is_adams(name: str) -> bool:
    return name.endswith((".momentum", ".power", ".steps"))


def working(weights: Weights, precision: torch.dtype) -> Weights:
    """`weights` as updates take them: each network's name is a copy to compute with, and NAME.exact is the original.

    Nothing writes to a copy, so any number of updates can read it at once. `descend` and `follow` give the next one.
    """
    copies = {name: t.to(precision if t.dim() else t.dtype, copy=True) for name, t in learnt(weights).items()}
    return weights | {f"{name}.exact": tensor for name, tensor in learnt(weights).items()} | copies


def tracked(weights: Weights, name: str) -> Tensor:
    """The named weights, as a tensor to differentiate by."""
    return weights[name].detach().requires_grad_()


def descend(weights: Weights, name: str, variable: Tensor, loss: Tensor, rate: Tensor) -> Tensor:
    """One Adam step (Kingma and Ba, 2015) on `name`, down the gradient of `loss` by `variable = tracked(...)`."""
    (gradient,) = torch.autograd.grad(loss, variable)
    return _adam(weights, name, gradient.float(), rate).to(variable.dtype, copy=True)


def descend_together(weights: Weights, variables: Weights, loss: Tensor, rates: Weights, largest: float) -> Weights:
    """As `descend`, for several variables of one loss. Each one's gradient is first cut to the length `largest`."""
    changes = {}
    for name, found in zip(variables, torch.autograd.grad(loss, list(variables.values())), strict=True):
        gradient = found.float()
        gradient = gradient * (largest / torch.linalg.vector_norm(gradient)).clamp(max=1)
        changes[name] = _adam(weights, name, gradient, rates[name]).to(found.dtype, copy=True)
    return changes


def _adam(weights: Weights, name: str, gradient: Tensor, rate: Tensor) -> Tensor:
    exact, momentum, power, steps = (weights[f"{name}.{part}"] for part in ("exact", "momentum", "power", "steps"))
    torch._fused_adam_([exact], [gradient], [momentum], [power], [], [steps.add_(1)], lr=rate, **_ADAM)
    return exact


def follow(weights: Weights, name: str, source: Tensor, share: float) -> Tensor:
    """Move `name` that share of the way to `source`: Polyak averaging."""
    return weights[f"{name}.exact"].lerp_(source.float(), share).to(source.dtype, copy=True)
