"""Adam on flat vectors. Its state lies beside the weights, so that an update is a function of tensors alone."""

import torch
from torch import Tensor

Weights = dict[str, Tensor]
"""Everything that an algorithm learns, by name. Updates change the tensors in place."""

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


def trainable(name: str, initial: Tensor) -> Weights:
    return {
        name: initial,
        f"{name}.momentum": torch.zeros_like(initial),
        f"{name}.power": torch.zeros_like(initial),
        f"{name}.steps": initial.new_zeros(()),
    }


def tracked(weights: Weights, name: str) -> Tensor:
    """The named weights, as a tensor to differentiate by."""
    return weights[name].detach().requires_grad_()


def descend(weights: Weights, name: str, variable: Tensor, loss: Tensor, rate: Tensor) -> None:
    """One Adam step (Kingma and Ba, 2015) on `name`, down the gradient of `loss` by `variable = tracked(...)`."""
    (gradient,) = torch.autograd.grad(loss, variable)
    steps = weights[f"{name}.steps"].add_(1)
    momentum = weights[f"{name}.momentum"].lerp_(gradient, 1 - _BETAS[0])
    power = weights[f"{name}.power"].lerp_(gradient * gradient, 1 - _BETAS[1])
    spread = (power / (1 - _BETAS[1] ** steps)).sqrt_().add_(_EPSILON)
    weights[name].addcdiv_(momentum * (rate / (1 - _BETAS[0] ** steps)), spread, value=-1)
