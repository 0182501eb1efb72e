"""How a native controller moves a set-point by itself. Whole numbers only, so that every device gets the same result.

A tick is a ← a′, v ← v + a′, p ← p + v·tick: the envelope's own steps. `position` is in 10⁻¹² rad, and `tick` in µs.
"""

from math import isqrt
from typing import NamedTuple

from robopg.bus.native.codec import MICRO, Command, Tuning

_FURTHEST = (2**31 - 1) * MICRO
_CLOSE = 4 * MICRO


class Motion(NamedTuple):
    position: int = 0
    velocity: int = 0
    acceleration: int = 0

    @classmethod
    def of(cls, command: Command) -> "Motion":
        return cls(command.position * MICRO, command.velocity, command.acceleration)

    @property
    def at_rest(self) -> bool:
        return self.velocity == self.acceleration == 0

    def close_to(self, other: "Motion", tick: int) -> bool:
        position, velocity, acceleration = (abs(ours - theirs) for ours, theirs in zip(self, other, strict=True))
        return max(position, velocity * tick, acceleration * tick) <= _CLOSE


def brake(motion: Motion, limits: Tuning, tick: int) -> Motion:
    """One tick of the quickest stop."""
    motion = _within(motion, limits)
    return _after(motion, _towards(motion, 0, limits), tick)


def rejoin(motion: Motion, host: Motion, limits: Tuning, tick: int) -> Motion:
    """The tick that brings our resting place nearest to the host's, without passing it.

    The host has proved its resting place safe, so this is safe too, and two motions that share one converge.
    """
    motion, goal = _within(motion, limits), resting_place(_within(host, limits), limits, tick)

    def rest(acceleration: int) -> int:
        return resting_place(_after(motion, acceleration, tick), limits, tick)

    safe = _towards(motion, 0, limits)
    sign = 1 if rest(safe) <= goal else -1
    beyond = _towards(motion, sign * limits.speed, limits) + sign
    while abs(beyond - safe) > 1:
        trial = safe + sign * (abs(beyond - safe) // 2)
        if sign * rest(trial) <= sign * goal:
            safe = trial
        else:
            beyond = trial
    return _after(motion, safe, tick)


def resting_place(motion: Motion, limits: Tuning, tick: int) -> int:
    """Where `brake` ends, summed in closed form: the deceleration ramps up, stays at its limit, and lands."""
    (position, v, a), most, c = motion, limits.acceleration, limits.jerk
    sign = 1 if v + _easing(a, c) >= 0 else -1
    v, a = sign * v, sign * a

    turn, left = divmod(a, c)
    peak = v + turn * a - c * (turn * (turn + 1) // 2)
    k = max(0, min(turn + (left + isqrt(max(0, left * left + c * (peak - left)))) // c, (a + most) // c))
    travel = k * v + a * (k * (k + 1) // 2) - c * (k * (k + 1) * (k + 2) // 6)
    v += k * a - c * (k * (k + 1) // 2)

    m = max(0, v - _easing(most, c)) // most
    travel += m * v - most * (m * (m + 1) // 2)
    v = max(0, v - m * most)

    n = _landing_ticks(v, c)
    travel += (n * v - c * (n * (n + 1) * (n + 2) // 6)) // 2
    return position + sign * travel * tick


def _easing(acceleration: int, change: int) -> int:
    """The velocity that is still gained while an acceleration is eased off."""
    ticks = abs(acceleration) // change
    gain = ticks * abs(acceleration) - change * (ticks * (ticks + 1) // 2)
    return gain if acceleration >= 0 else -gain


def _landing_ticks(gap: int, change: int) -> int:
    return (isqrt(1 + 8 * gap // change) - 1) // 2


def _towards(motion: Motion, velocity: int, limits: Tuning) -> int:
    """The next acceleration on the quickest way to `velocity`."""
    gap, change = velocity - motion.velocity, limits.jerk
    n = _landing_ticks(abs(gap), change)
    size = min((change * (n * (n + 1) // 2) + abs(gap)) // (n + 1), limits.acceleration)
    return motion.acceleration + _clipped((size if gap >= 0 else -size) - motion.acceleration, change)


def _after(motion: Motion, acceleration: int, tick: int) -> Motion:
    velocity = motion.velocity + acceleration
    return Motion(_clipped(motion.position + velocity * tick, _FURTHEST), velocity, acceleration)


def _within(motion: Motion, limits: Tuning) -> Motion:
    position, velocity, acceleration = motion
    return Motion(position, _clipped(velocity, limits.speed), _clipped(acceleration, limits.acceleration))


def _clipped(value: int, most: int) -> int:
    return -most if value < -most else most if value > most else value
