"""How far a long job is."""

from collections.abc import Callable, Iterable
from functools import partial

Meter = Callable[[float], None]
"""It is told the share of the work that is done."""


def unmetered(_: float) -> None:
    pass


def parts(meter: Meter | None, sizes: Iterable[float]) -> list[Meter]:
    """A meter for each part of a job. The parts may run in any order, and none ever goes back."""
    weights = list(sizes)
    shares, whole, done = [0.0] * len(weights), sum(weights), 0.0

    def tell(index: int, share: float) -> None:
        nonlocal done
        if meter and (gain := min(share, 1.0) - shares[index]) > 0:
            shares[index] += gain
            done += gain * weights[index]
            meter(round(done / whole, 9))

    return [partial(tell, index) for index in range(len(weights))]
