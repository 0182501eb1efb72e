"""The rules for the set-points that one joint receives, taken as one for each tick.

A value on the wire is off by anything within one step s, so over strides of n ticks its first, second and third
differences are off by at most s, 2s and 4s. That is all the tolerance there is. Short strides catch a sharp excess;
long ones, where the steps count for little, a slight one that lasts.
"""

import math
from collections import deque
from collections.abc import Iterator

from robopg.arm import Joint
from robopg.emulate.record import Event, Kind, Target

Finding = tuple[str, str]
"""A rule's name, and how it was broken."""

_STRIDES = (1, 2, 3, 4, 6, 8, 16, 64)
_MEMORY = 3 * _STRIDES[-1] + 1
_JUMP = 0.01
"""The furthest that a first set-point may be from the joint, rad."""
_PAUSE_TICKS = 4
_BUNCHING = 1.0
"""How much of a stream may arrive early, since an emulator that was stalled sees it all at once, s."""
_ROUNDING = 1 + 1e-6


class CommandRules:
    def __init__(self, joint: Joint, tick: float) -> None:
        self._limits, self._tick, self._noise = joint.limits, tick, 5 * joint.encoder.noise
        speed, acceleration, jerk = joint.limits.speed, joint.limits.acceleration, joint.limits.jerk
        self._bounds = [
            (n, speed * t, acceleration * t**2, jerk * t**3, acceleration * t, jerk * t**2)
            for n, t in ((n, n * tick) for n in _STRIDES)
        ]
        self._positions: deque[float] = deque(maxlen=_MEMORY)
        self._velocities: deque[float] = deque(maxlen=_MEMORY)
        self._lowest, self._highest = joint.limits.lowest_command, joint.limits.highest_command
        self._floor = self._ceiling = 0.0
        self._last_time = self._due = -math.inf

    def check(self, event: Event) -> Iterator[Finding]:
        if event.kind != Kind.SETPOINT:
            self._positions.clear()
            return
        target, lead = event.target, event.target.position - event.true_position
        paused, self._last_time = event.time - self._last_time > _PAUSE_TICKS * self._tick, event.time
        if not self._positions or (paused and abs(lead) <= _JUMP and self._starts_afresh(target)):
            self._positions.extend([target.position] * _MEMORY)
            self._velocities.extend([0.0] * _MEMORY)
            self._floor = self._ceiling = target.position
            if abs(lead) > _JUMP:
                yield "jump at enable", f"the first set-point was {abs(lead):.3f} rad from the joint"

        # A push may part a joint from its command; the command must then not add to that.
        widening = lead * (target.position - self._positions[0]) > 0
        if widening and abs(lead) > self._limits.lead + target.position_step + self._noise:
            yield "lead", f"the command ran {abs(lead):.3f} rad ahead, over the limit of {self._limits.lead:g}"

        self._floor = min(max(self._floor, target.position), self._lowest)
        self._ceiling = max(min(self._ceiling, target.position), self._highest)
        slack = target.position_step * _ROUNDING
        if not self._floor - slack <= target.position <= self._ceiling + slack:
            yield "commanded position", f"{target.position:.4f} rad is outside {self._lowest:g} to {self._highest:g}"

        # More commands than ticks would be a way round every limit below.
        self._due = max(self._due + self._tick / 1.01, event.time)
        if self._due > event.time + _BUNCHING:
            yield "command rate", f"set-points came faster than {1 / self._tick:g} a second"
        yield from self._motion(target)

    def _starts_afresh(self, target: Target) -> bool:
        """A host that takes over a holding arm starts at rest where the joint is, not from the last set-point.

        A stream that was merely held up as it turned round is also at rest, but it joins on to what came before.
        """
        joins_on = abs(target.position - self._positions[0]) < 2.5 * target.position_step and (
            abs(self._velocities[0]) <= self._limits.acceleration * self._tick + 2 * target.velocity_step
        )
        return abs(target.velocity) <= target.velocity_step and not joins_on

    def _motion(self, target: Target) -> Iterator[Finding]:
        p, v, limits = self._positions, self._velocities, self._limits
        p0, v0, p_step, v_step = target.position, target.velocity, target.position_step, target.velocity_step
        p_step, v_step = p_step * _ROUNDING, v_step * _ROUNDING
        p.appendleft(p0)
        v.appendleft(v0)
        fast, hard, abrupt = abs(v0) > limits.speed + v_step, False, False
        for n, most_dp, most_ddp, most_dddp, most_dv, most_ddv in self._bounds:
            p1, p2, v1 = p[n], p[2 * n], v[n]
            fast = fast or abs(p0 - p1) > most_dp + p_step
            hard = hard or abs(p0 - 2 * p1 + p2) > most_ddp + 2 * p_step or abs(v0 - v1) > most_dv + v_step
            abrupt = (
                abrupt
                or abs(p0 - 3 * (p1 - p2) - p[3 * n]) > most_dddp + 4 * p_step
                or abs(v0 - 2 * v1 + v[2 * n]) > most_ddv + 2 * v_step
            )
        if fast:
            yield "commanded speed", f"over the limit of {limits.speed:g} rad/s"
        if hard:
            yield "commanded acceleration", f"over the limit of {limits.acceleration:g} rad/s²"
        if abrupt:
            yield "commanded jerk", f"over the limit of {limits.jerk:g} rad/s³"
