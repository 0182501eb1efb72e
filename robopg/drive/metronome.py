"""Ticks at a fixed rate."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from robopg.clock import Clock


def ticks(clock: Clock, period: float) -> Iterator[tuple[float, int]]:
    """The time of each tick, and how many were missed just before it.

    A missed tick is dropped, never made up for: commands in a burst would move the arm faster than its limits.
    """
    start, index = clock.now(), 0
    while True:
        index += 1
        clock.sleep_until(start + index * period)
        now = clock.now()
        missed = max(0, int((now - start) / period) - index)
        index += missed
        yield now, missed


@contextmanager
def responsive_interpreter() -> Iterator[None]:
    """By default another thread may keep Python's lock for 5 ms, and a full garbage collection takes longer still."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(2e-4)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(interval)
