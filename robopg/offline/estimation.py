"""The likeliest parameters given some clips, and how sure they are: least squares with a prior, as Laplace has it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from mujoco import minimize

from robopg.arrays import Bools, Floats
from robopg.offline.parameters import Parameters
from robopg.offline.shadow import Shadow, rms

_MEMORY = 3.0
"""What the model gets wrong lasts, so a joint gives one independent error in this long, s, however fast the log."""
_OUTLIER = 3.0
"""Errors beyond this many times the usual count by their size, not by its square."""
_STEP = 0.02
"""For finite differences, in scores. A much smaller one would see only single sticks and slips."""
_SETTLED = 0.05
_NINETY = 1.645
_DETERMINED = 0.7
"""The data must leave less than this share of a parameter's doubt."""


class Estimate(NamedTuple):
    scores: Floats
    information: Floats
    """What the data alone says of the scores, as the inverse of a covariance."""
    misfit: float
    """The sum of the squared errors, in the same units."""

    @property
    def reaches(self) -> Floats:
        """How far each score's 90% interval goes to either side."""
        return _NINETY * np.diag(np.linalg.inv(self.information + np.eye(len(self.scores)))) ** 0.5

    def determined(self, among: Bools) -> Bools:
        """The most doubtful parameter is left alone, again and again. Of two that act alike, one thus stays."""
        free = np.flatnonzero(among)
        while len(free):
            doubt = np.diag(np.linalg.inv(self.information[np.ix_(free, free)] + np.eye(len(free)))) ** 0.5
            if doubt.max() < _DETERMINED:
                break
            free = np.delete(free, doubt.argmax())
        return np.isin(np.arange(len(among)), free)


class Estimator:
    def __init__(self, parameters: Parameters, shadow: Shadow, step: Callable[[], None]) -> None:
        """`step` is called after each round of simulations."""
        self._parameters, self._shadow, self._step = parameters, shadow, step
        self._bounds = np.array([each.bounds() for each in parameters.all]).T

    def refine(self, scores: Floats, free: Bools, rounds: int) -> Floats:
        """Move the `free` scores. The others go back to the arm file's. The errors are weighed anew in each round."""
        scores = np.where(free, scores, 0.0)
        for _ in range(rounds if free.any() else 0):
            before = scores[free]
            scores[free], _ = minimize.least_squares(
                before,
                partial(_residuals, self._weighted(scores), free),
                list(self._bounds[:, free]),
                eps=_STEP,
                mu_min=1.0,
                mu_factor=10.0,
                max_iter=1,
                verbose=minimize.Verbosity.SILENT,
            )
            self._step()
            if np.abs(scores[free] - before).max() < _SETTLED:
                break
        return scores

    def estimate(self, scores: Floats) -> Estimate:
        """The steps are wide, so that the roughness of friction is not taken for information."""
        weighted, wide = self._weighted(scores), 5 * _STEP
        here, steps = weighted(scores), np.diag(np.where(scores + wide > self._bounds[1], -wide, wide))
        slopes = np.array([(weighted(scores + step) - here) / step.sum() for step in steps])
        self._step()
        return Estimate(scores, slopes @ slopes.T, float(here @ here))

    def _weighted(self, scores: Floats) -> Callable[[Floats], Floats]:
        """Errors whose squares sum to about the number of independent ones, at `scores`."""
        shadow, traits, arm = self._shadow, self._parameters.traits, self._parameters.arm
        errors = shadow.errors(traits(scores))
        compared = np.isfinite(errors)
        sizes = abs(errors[compared])
        usual = max(rms(np.minimum(sizes, _OUTLIER * rms(sizes))), arm.column("encoder.step").mean() / 4)
        seconds = sum(clip.end - clip.start for clip in shadow.clips.clips) * compared.any(axis=1).mean()
        independent = min(1.0, seconds / _MEMORY * len(arm.joints) / len(sizes))
        weights = np.sqrt(independent / np.hypot(1, sizes / (_OUTLIER * usual))) / usual
        return lambda trial: weights * shadow.errors(traits(trial))[compared]


def _residuals(weighted: Callable[[Floats], Floats], free: Bools, columns: Floats) -> Floats:
    """For each column of free scores, the errors and then the prior."""
    trials = np.zeros((columns.shape[1], len(free)))
    trials[:, free] = columns.T
    return np.hstack([[weighted(trial) for trial in trials], columns.T]).T
