"""Ticks at a fixed rate."""

from collections.abc import Iterator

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
