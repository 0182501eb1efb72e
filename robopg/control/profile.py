"""One joint's motion under acceleration and jerk limits, a tick at a time.

A tick is a ← a′, v ← v + a′·dt, p ← p + v·dt. `most` is the acceleration limit, and `change` is jerk limit · dt.
"""

import math

import numpy as np

from robopg.kernels import inner
from robopg.kernels.lanes import where

LOWEST, HIGHEST, SPEED, MOST, CHANGE, LEAD = range(6)
"""The columns of a table with a row of limits for each joint."""


@inner
def landing_acceleration(gap: float, change: float, dt: float) -> float:
    """The acceleration that, eased off at the jerk limit from the next tick on, changes the velocity by exactly `gap`.

    From a = change·(n + f), with 0 ≤ f < 1, easing off gains change·dt·(n + 1)·(f + n/2). This inverts that.
    """
    size = abs(gap) / (change * dt)
    ticks = np.floor((math.sqrt(1 + 8 * size) - 1) / 2)
    return math.copysign(change * (ticks / 2 + size / (ticks + 1)), gap)


@inner
def next_acceleration(
    velocity: float, acceleration: float, target: float, most: float, change: float, dt: float
) -> float:
    """The quickest way to the `target` velocity that does not overshoot it, where that can still be had."""
    wanted = min(max(landing_acceleration(target - velocity, change, dt), -most), most)
    return min(max(wanted, acceleration - change), acceleration + change)


@inner
def after_tick(position: float, velocity: float, acceleration: float, dt: float) -> tuple[float, float]:
    velocity += acceleration * dt
    velocity = where(abs(velocity) < 1e-12, 0.0, velocity)  # rounding must not keep a stopped joint creeping
    return position + velocity * dt, velocity


@inner
def peak_speed(velocity: float, acceleration: float, change: float, dt: float) -> float:
    """The highest speed while the acceleration is eased off at the jerk limit. NaN if either is."""
    ticks = np.floor(abs(acceleration) / change)
    gain = dt * ticks * (abs(acceleration) - change * (ticks + 1) / 2)
    return np.maximum(abs(velocity), abs(velocity + math.copysign(gain, acceleration)))


@inner
def braking_span(
    position: float, velocity: float, acceleration: float, most: float, change: float, dt: float
) -> tuple[float, float]:
    """The lowest and the highest position on the way to rest, when braking starts with the next tick."""
    low = high = position
    while velocity != 0.0 or abs(acceleration) > change:
        acceleration = next_acceleration(velocity, acceleration, 0.0, most, change, dt)
        position, velocity = after_tick(position, velocity, acceleration, dt)
        low, high = min(low, position), max(high, position)
    return low, high


@inner
def braking_bound(velocity: float, acceleration: float, most: float, change: float, dt: float) -> float:
    """A distance that braking never exceeds in either direction, at a fraction of the cost of `braking_span`."""
    easing = abs(acceleration) / change * dt
    peak = abs(velocity) + abs(acceleration) * easing / 2
    return peak * (easing + peak / (2 * most) + most / change * dt / 2 + dt)
