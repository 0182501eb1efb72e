"""Timing a group read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from robopg.arm import Arm
from robopg.bus import Bus
from robopg.clock import Clock

_READS = 50
_LOOK_EVERY = 1e-4
_LOST_AFTER = 0.1
_TOLERABLE_LOSS = 0.05
_LIKE_THE_LATENCY_TIMER = (0.012, 0.022)
"""USB serial chips keep a short reply back for up to 16 ms, unless told otherwise."""


@dataclass(frozen=True)
class RoundTrip:
    """From asking every joint for its state to the last answer, s. None if no read was complete."""

    median: float | None
    worst: float | None
    reads: int
    lost: int


def time_reads(bus: Bus, clock: Clock) -> RoundTrip:
    times = [time for _ in range(_READS) if (time := timed_read(bus, clock)) is not None]
    return RoundTrip(median(times) if times else None, max(times, default=None), _READS, _READS - len(times))


def timed_read(bus: Bus, clock: Clock) -> float | None:
    """None if an answer does not come."""
    start = clock.now()
    bus.poll()
    while clock.now() - start < _LOST_AFTER:
        clock.sleep_until(clock.now() + _LOOK_EVERY)
        if bus.read().stamp.min() >= start:
            return clock.now() - start
    return None


def shortcomings(arm: Arm, trip: RoundTrip, port: str) -> Iterator[str]:
    if trip.lost > _TOLERABLE_LOSS * trip.reads:
        yield (
            f"{trip.lost} of {trip.reads} group reads were not answered in full within {_LOST_AFTER:g} s. "
            "Check the connectors, the termination and the supply, and that no two motors share an id."
        )
    if trip.median is None or trip.median <= arm.tick:
        return
    advice = f"Lower rate to {math.floor(1 / trip.median)} or less and train again, or use a faster bus or adapter."
    if _LIKE_THE_LATENCY_TIMER[0] <= trip.median <= _LIKE_THE_LATENCY_TIMER[1]:
        timer = f"/sys/bus/usb-serial/devices/{Path(port).resolve().name}/latency_timer"
        advice = f"That looks like the adapter's 16 ms USB latency timer. Run: echo 1 | sudo tee {timer}"
    yield (
        f"A group read takes {trip.median * 1e3:.1f} ms, and a tick at rate = {arm.rate:g} has "
        f"{arm.tick * 1e3:.1f} ms. {advice}"
    )
