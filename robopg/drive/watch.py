"""Telling from the readings that something is wrong with the arm."""

from collections import deque

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Bools, Floats
from robopg.bus import Reading
from robopg.control.envelope import braking_ticks
from robopg.control.state import Command
from robopg.control.straying import PERSISTENCE, Straying

SILENCE = 0.25
"""A motor that has not answered for this long is a fault, s. Up to then it is a gap, which the arm sits out."""
_RETRACE = 1.0
_PAST_THE_STOP = 0.05
_GRIP_NOISE, _THINNEST = 0.02, 0.05
"""Of the opening."""


class Watch:
    """Times are counted in ticks, so that the driver's own stall is never taken for the arm's fault."""

    def __init__(self, arm: Arm, reading: Reading) -> None:
        self._names, self._tick = list(arm.joints), arm.tick
        self._tracking, self._lead = arm.column("limits.tracking"), arm.column("limits.lead")
        self._grips: deque[float] = deque(maxlen=max(2, round(PERSISTENCE * arm.rate)))
        self._straying = Straying(arm, arm.tick)
        self._trail = np.tile(reading.position, (round(_RETRACE * arm.rate), 1))
        self._ticks = self._astray = self._unheard = self._grace = 0
        self._braking_ticks = braking_ticks(arm)
        self._oldest = -np.inf

    def fault(self, reading: Reading, command: Command, age: float, slack: Floats) -> str | None:
        """Call once a tick."""
        self._trail[self._ticks % len(self._trail)] = command.position[0]
        self._ticks += 1
        if reading.grip is not None:
            self._grips.append(reading.grip)
        error = reading.position - command.position[0]
        excess = self._straying.excess(error, command.velocity[0], age) - slack
        oldest = reading.stamp.min()
        self._unheard, self._oldest = 0 if oldest > self._oldest else self._unheard + 1, oldest
        if reading.fault:
            return reading.fault
        if min(self._unheard * self._tick, age) >= SILENCE:
            silent = self._listed(reading.stamp < oldest + SILENCE / 2)
            return f"{silent} stopped answering. Check power and cables."
        if not reading.enabled.all():
            return f"{self._listed(~reading.enabled)} switched torque off unasked, as after a loss of power."
        self._grace = max(0, self._grace - 1)
        if not self._unheard:
            self._astray = self._astray + 1 if excess.max() > 0 and not self._grace else 0
        if self._astray * self._tick >= PERSISTENCE:
            joint = int(excess.argmax())
            return (
                f"{self._names[joint]} is {abs(error[joint]):.2f} rad from its command. It is blocked or pushed, its "
                "encoder has failed, or its sign or load is not as the arm file says."
            )
        return None

    def stalled(self) -> None:
        """A controller that heard nothing has braked by itself, and is ahead until the command has braked too."""
        self._grace = self._braking_ticks

    def relief(self, reading: Reading, command: Command, fresh: bool) -> Floats:
        """A pose that takes the push off an obstacle. It lies back along the way that the command came, and within its
        lead, so neither a hand nor a false reading can take the arm anywhere new."""
        now = command.position[0]
        error = np.abs(reading.position - now)
        pushing = (error > self._tracking) & (error <= self._lead + self._tracking) & reading.enabled
        near = np.clip(now, reading.position - self._tracking / 2, reading.position + self._tracking / 2)
        back = np.clip(near, self._trail.min(axis=0), self._trail.max(axis=0))
        return np.where(pushing & (fresh and not reading.fault), back, now)

    @property
    def gripper_moving(self) -> bool:
        """One that has stalled on what it holds is not."""
        return bool(self._grips) and abs(self._grips[-1] - self._grips[0]) > _GRIP_NOISE

    def holds(self, wanted: float | None) -> bool:
        """Whether something keeps the gripper from closing as far as `wanted`."""
        if wanted is None or not self._grips or self.gripper_moving:
            return False
        return self._grips[-1] > wanted + _THINNEST

    def _listed(self, chosen: Bools) -> str:
        return ", ".join(name for name, yes in zip(self._names, chosen, strict=True) if yes)


def out_of_range(arm: Arm, reading: Reading) -> str | None:
    """A joint cannot be past its stop, so one that says so has a wrong offset or sign."""
    for (name, joint), position in zip(arm.joints.items(), reading.position, strict=True):
        lower, upper = joint.limits.lower, joint.limits.upper
        if not lower - _PAST_THE_STOP <= position <= upper + _PAST_THE_STOP:
            return (
                f"{arm.name}: {name} reads {position:.2f} rad, outside its range of {lower:.2f} to {upper:.2f}. "
                "Its offset or sign in the arm file is wrong, so torque stays off."
            )
    return None
