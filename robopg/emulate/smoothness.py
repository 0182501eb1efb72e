"""The limits on speed, acceleration and jerk, for one joint's set-points taken as one for each tick.

A value on the wire is off by anything within one step s, so over strides of n ticks its first, second and third
differences are off by at most s, 2s and 4s. That is all the tolerance there is. Short strides catch a sharp excess;
long ones, where the steps count for little, a slight one that lasts.
"""

from collections import deque

from robopg.arm import Joint
from robopg.emulate.record import Target

Finding = tuple[str, str]
"""A rule's name, and how it was broken."""

_STRIDES = (1, 2, 3, 4, 6, 8, 16, 64)
MEMORY = 3 * _STRIDES[-1] + 1
ROUNDING = 1 + 1e-6


class Stream:
    """Set-points that began from rest at `position`."""

    def __init__(self, joint: Joint, tick: float, position: float) -> None:
        self._limits, self.length = joint.limits, 0
        speed, acceleration, jerk = joint.limits.speed, joint.limits.acceleration, joint.limits.jerk
        self._bounds = [
            (n, speed * t, acceleration * t**2, jerk * t**3, acceleration * t, jerk * t**2)
            for n, t in ((n, n * tick) for n in _STRIDES)
        ]
        self._positions, self._velocities = deque([position] * MEMORY, MEMORY), deque([0.0] * MEMORY, MEMORY)

    @property
    def at_rest(self) -> bool:
        return self._positions[0] == self._positions[1] == self._positions[2]

    def add(self, target: Target) -> list[Finding]:
        p, v, limits = self._positions, self._velocities, self._limits
        p0, v0 = target.position, target.velocity
        p_step, v_step = target.position_step * ROUNDING, target.velocity_step * ROUNDING
        p.appendleft(p0)
        v.appendleft(v0)
        self.length += 1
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
        findings = []
        if fast:
            findings.append(("commanded speed", f"over the limit of {limits.speed:g} rad/s"))
        if hard:
            findings.append(("commanded acceleration", f"over the limit of {limits.acceleration:g} rad/s²"))
        if abrupt:
            findings.append(("commanded jerk", f"over the limit of {limits.jerk:g} rad/s³"))
        return findings
