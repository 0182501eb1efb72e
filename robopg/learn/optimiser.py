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


def working(weights: Weights, precision: torch.dtype) -> Weights:
    """`weights` as updates take them: each network's name is a copy to compute with, and NAME.exact is the original.

    Nothing writes to a copy, so any number of updates can read it at once. `descend` and `follow` give the next one.
    """
    learnt = {name: tensor for name, tensor in weights.items() if "." not in name}
    copies = {name: t.to(precision if t.dim() else t.dtype, copy=True) for name, t in learnt.items()}
    return weights | {f"{name}.exact": tensor for name, tensor in learnt.items()} | copies


def tracked(weights: Weights, name: str) -> Tensor:
    """The named weights, as a tensor to differentiate by."""
    return weights[name].detach().requires_grad_()


def descend(weights: Weights, name: str, variable: Tensor, loss: Tensor, rate: Tensor) -> Tensor:
    """One Adam step (Kingma and Ba, 2015) on `name`, down the gradient of `loss` by `variable = tracked(...)`."""
    (gradient,) = torch.autograd.grad(loss, variable)
    exact, momentum, power, steps = (weights[f"{name}.{part}"] for part in ("exact", "momentum", "power", "steps"))
    torch._fused_adam_([exact], [gradient.float()], [momentum], [power], [], [steps.add_(1)], lr=rate, **_ADAM)
    return exact.to(variable.dtype, copy=True)


def follow(weights: Weights, name: str, source: Tensor, share: float) -> Tensor:
    """Move `name` that share of the way to `source`: Polyak averaging."""
    return weights[f"{name}.exact"].lerp_(source.float(), share).to(source.dtype, copy=True)
