"""Products with a vector, which take the matrix library two to four times as long as they need to.

A critic's one output makes them, and so does acting on one observation. A rule takes an operation's arguments, and
gives a quicker way to the same value, or None where it has none.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Rewrite = Callable[[], Tensor] | None


def _product(a: Tensor, b: Tensor) -> Rewrite:
    if a.shape[2] == 1:
        return lambda: a * b
    if b.shape[2] == 1 and a.stride(1) == 1 and a.shape[1] > 1:
        return lambda: torch.bmm(b.mT, a.mT).mT
    return None


def _layer(bias: Tensor, x: Tensor, weight: Tensor) -> Rewrite:
    if weight.shape[2] == 1 and x.dtype == torch.float32:
        return lambda: (x * weight.mT).sum(dim=2, keepdim=True).add_(bias)
    if x.shape[1] == 1:
        return lambda: (x.mT.float() * weight).sum(dim=1, keepdim=True).add_(bias).to(x.dtype)
    return None


REWRITES: dict[Any, Callable[..., Rewrite]] = {
    torch.ops.aten.bmm.default: _product,
    torch.ops.aten.baddbmm.default: _layer,
}
