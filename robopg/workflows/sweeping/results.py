"""What a sweep found."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Literal, Self

from robopg.settings import Settings


class Outcome(Settings):
    """Of one run: a trial's settings, trained with one seed."""

    format: Literal[1] = 1
    status: Literal["trained", "diverged", "impossible", "lost", "refused"]
    """`lost` may go better another time. `refused` is the worker's fault, not the run's."""
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    message: str = ""
    mean_return: float = 0.0
    success_rate: float | None = None

    def __str__(self) -> str:
        return figures(self.mean_return, self.success_rate) if self.status == "trained" else self.message


@dataclass(frozen=True)
class Trial:
    """Figures are over the seeds that gave a policy, on the episodes that choose the best."""

    number: int
    settings: dict[str, Any]
    """The searched ones."""
    failures: tuple[str, ...]
    """One for each seed that gave no policy."""
    best_seed: int | None = None
    mean_return: float | None = None
    deviation: float | None = None
    """The standard deviation of the seeds' returns."""
    success_rate: float | None = None

    @classmethod
    def of(cls, number: int, settings: dict[str, Any], outcomes: Mapping[int, Outcome]) -> Self:
        by_seed = sorted(outcomes.items())
        failures = tuple(f"seed {seed}: {outcome}" for seed, outcome in by_seed if outcome.status != "trained")
        trained = {seed: outcome for seed, outcome in by_seed if outcome.status == "trained"}
        if not trained:
            return cls(number, settings, failures)
        returns = [outcome.mean_return for outcome in trained.values()]
        rates = [outcome.success_rate for outcome in trained.values() if outcome.success_rate is not None]
        best = max(trained, key=lambda seed: (trained[seed].success_rate or 0.0, trained[seed].mean_return))
        deviation = stdev(returns) if len(returns) > 1 else None
        rate = round(fmean(rates), 12) if rates else None  # or rounding would decide between equal rates
        return cls(number, settings, failures, best, fmean(returns), deviation, rate)

    @property
    def rank(self) -> tuple[int, float, float]:
        """Failures count first, or a trial would gain by losing its worst seed."""
        return -len(self.failures), self.success_rate or 0.0, self.mean_return or 0.0

    def __str__(self) -> str:
        parts = [] if self.mean_return is None else [figures(self.mean_return, self.success_rate)]
        parts += [] if self.deviation is None else [f"the seeds' returns deviate by {self.deviation:.2g}"]
        parts += [f"{len(self.failures)} failed, as {first}" for first in self.failures[:1]]
        return f"{self.number} ({in_words(self.settings)}), {'; '.join(parts)}"


@dataclass(frozen=True)
class Sweep:
    policy: Path
    """A copy of the best seed's, of the best trial."""
    trial: int
    seed: int
    settings: dict[str, Any]
    mean_return: float
    """Of that policy, on episodes that played no part in the choice."""
    success_rate: float | None
    trials: tuple[Trial, ...]
    """The best first."""


def figures(mean_return: float, success_rate: float | None) -> str:
    return f"return {mean_return:.4g}" + ("" if success_rate is None else f", success {success_rate:.1%}")


def in_words(settings: Mapping[str, Any]) -> str:
    words = (
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}" for name, value in settings.items()
    )
    return ", ".join(words) or "as given"
