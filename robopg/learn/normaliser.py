"""Running statistics, by name: of the observations, and of an on-policy critic's targets."""

import torch
from torch import Tensor

from robopg.learn.optimiser import Weights

CLIP = 10.0
"""In standard deviations: bounds what an observation unlike any in training can do to the network."""

_LEAST_VARIANCE = 1e-6


def initial(name: str, size: int) -> Weights:
    return {
        f"{name}.count": torch.zeros((), dtype=torch.float64),
        f"{name}.mean": torch.zeros(size),
        f"{name}.variance": torch.ones(size),
    }


def absorb(weights: Weights, name: str, rows: Tensor) -> None:
    """Merge a batch (rows, size) into the statistics, by the parallel form of Welford's method."""
    count, mean, variance = (weights[f"{name}.{part}"] for part in ("count", "mean", "variance"))
    count += len(rows)
    share = len(rows) / float(count)
    batch_variance, batch_mean = torch.var_mean(rows, dim=0, correction=0)
    variance.lerp_(batch_variance, share).add_((batch_mean - mean).square(), alpha=share * (1 - share))
    mean.lerp_(batch_mean, share)


def shift_and_scale(weights: Weights, name: str) -> tuple[Tensor, Tensor]:
    return weights[f"{name}.mean"], weights[f"{name}.variance"].clamp(min=_LEAST_VARIANCE).rsqrt()


def normalised(weights: Weights, observation: Tensor) -> Tensor:
    shift, scale = shift_and_scale(weights, "observation")
    return ((observation - shift) * scale).clamp(-CLIP, CLIP)
