"""Running statistics of the observations."""

import torch
from torch import Tensor

from robopg.learn.optimiser import Weights

CLIP = 10.0
"""In standard deviations: bounds what an observation unlike any in training can do to the network."""

_LEAST_VARIANCE = 1e-6


def initial(size: int) -> Weights:
    return {
        "observation.count": torch.zeros((), dtype=torch.float64),
        "observation.mean": torch.zeros(size),
        "observation.variance": torch.ones(size),
    }


def absorb(weights: Weights, observations: Tensor) -> None:
    """Merge a batch (rows, size) into the statistics, by the parallel form of Welford's method."""
    count, mean, variance = (weights[f"observation.{name}"] for name in ("count", "mean", "variance"))
    count += len(observations)
    share = len(observations) / float(count)
    batch_variance, batch_mean = torch.var_mean(observations, dim=0, correction=0)
    variance.lerp_(batch_variance, share).add_((batch_mean - mean).square(), alpha=share * (1 - share))
    mean.lerp_(batch_mean, share)


def shift_and_scale(weights: Weights) -> tuple[Tensor, Tensor]:
    return weights["observation.mean"], weights["observation.variance"].clamp(min=_LEAST_VARIANCE).rsqrt()


def normalised(weights: Weights, observation: Tensor) -> Tensor:
    shift, scale = shift_and_scale(weights)
    return ((observation - shift) * scale).clamp(-CLIP, CLIP)
