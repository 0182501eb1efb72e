"""Figures for Prometheus. They are counted as plain numbers, and take its form only when it asks."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from robopg.control.limit import Limit
from robopg.wire.credentials import Credentials

_BOUNDS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.015, 0.025, 0.05, 0.1, 0.25, 1.0)


class Durations:
    def __init__(self) -> None:
        self._counts, self.total = [0] * (len(_BOUNDS) + 1), 0.0

    def add(self, seconds: float) -> None:
        self._counts[bisect_left(_BOUNDS, seconds)] += 1
        self.total += seconds

    def buckets(self) -> list[tuple[str, int]]:
        return list(zip([*map(str, _BOUNDS), "+Inf"], accumulate(self._counts[:]), strict=True))


class Metric(NamedTuple):
    name: str
    """A counter's ends in `_total`."""
    help: str
    value: float | Durations | Mapping[Any, float]
    """A mapping's keys are the value of the one label, or tuples for several."""
    labels: Sequence[str] = ()


def by_limit(sums: Counter[int]) -> dict[str, int]:
    """From how often each sum of `Limit`s was met to how often each one acted."""
    counts = dict(sums).items()
    return {str(limit.name).lower(): sum(count for bits, count in counts if bits & limit.value) for limit in Limit}


def expiry(credentials: Credentials | None) -> Iterator[Metric]:
    if credentials:
        name = "certificate_expiry_timestamp_seconds"
        yield Metric(name, "When the certificate or its authority expires.", credentials.expiry.timestamp())
