"""The safety envelope: the only way from a wanted joint speed to a command.

A tick passes only if braking from it stays inside every limit. Otherwise it is cut back, or the braking that the
tick before proved safe goes on. So a safe way to rest always exists, and to hold is to take it.
"""

from enum import IntFlag

import numpy as np
from numba import float64, uint16

from robopg.arm import Arm
from robopg.arrays import Bools, Flags, Floats, kernel, reads, writes
from robopg.control.profile import after_tick, braking_bound, braking_span, landing_acceleration, next_acceleration
from robopg.control.state import Command

STALE_TICKS = 6
"""A measurement older than this many bus ticks is refused."""


class Limit(IntFlag):
    """Why a joint did not do just what it was asked."""

    POSITION = 1
    SPEED = 2
    ACCELERATION = 4
    JERK = 8
    LEAD = 16
    NOT_FINITE = 32
    STALE = 64


_POSITION, _SPEED, _ACCELERATION, _JERK, _LEAD, _NOT_FINITE, _STALE = (limit.value for limit in Limit)
_HALVINGS = 5


@kernel()
def _joint_tick(
    position: float, velocity: float, acceleration: float, target: float, measured: float, limits: Floats, dt: float
) -> tuple[float, int]:
    """One joint's next acceleration, and the limits that shaped it."""
    lowest, highest, speed, most, change, lead = limits[0], limits[1], limits[2], limits[3], limits[4], limits[5]
    acted = _SPEED if abs(target) > speed else 0
    target = min(max(target, -speed), speed)
    wanted = next_acceleration(velocity, acceleration, target, most, change, dt)
    if wanted != landing_acceleration(target - velocity, change, dt):
        acted |= _ACCELERATION if abs(wanted) == most else _JERK
    if target == 0.0:
        return wanted, acted

    low, high = max(lowest, measured - lead), min(highest, measured + lead)
    reached, moving = after_tick(position, velocity, wanted, dt)
    room = braking_bound(moving, wanted, most, change, dt)
    if low <= reached - room and reached + room <= high:
        return wanted, acted

    # A joint that starts outside its range, or that a push has left too far from its command, may do anything that is
    # no worse than braking. So it can only come back, and the command is never dragged along.
    braking_low, braking_high = braking_span(position, velocity, acceleration, most, change, dt)
    low, high = min(low, braking_low), max(high, braking_high)
    safe, trial = next_acceleration(velocity, acceleration, 0.0, most, change, dt), wanted
    for halving in range(_HALVINGS + 1):
        reached, moving = after_tick(position, velocity, trial, dt)
        span_low, span_high = braking_span(reached, moving, trial, most, change, dt)
        if low <= span_low and span_high <= high:
            safe = trial
            if halving == 0:
                break
        else:
            if halving == 0:
                at_range = highest <= measured + lead if span_high > high else lowest >= measured - lead
                acted |= _POSITION if at_range else _LEAD
            wanted = trial
        trial = (safe + wanted) / 2
    return safe, acted


@kernel(reads(2), float64, reads(2), reads(2), reads(2), reads(2), reads(2), reads(1), writes(4), writes(2, uint16))
def _advance(
    limits: Floats,
    dt: float,
    positions: Floats,
    velocities: Floats,
    accelerations: Floats,
    targets: Floats,
    measured: Floats,
    ages: Floats,
    path: Floats,
    acted: Flags,
) -> None:
    for arm in range(len(positions)):
        refused = 0 if 0 <= ages[arm] <= STALE_TICKS * dt else _STALE
        for joint in range(len(limits)):
            if not (np.isfinite(targets[arm, joint]) and np.isfinite(measured[arm, joint])):
                refused |= _NOT_FINITE
        for joint in range(len(limits)):
            position, velocity, acceleration = positions[arm, joint], velocities[arm, joint], accelerations[arm, joint]
            target = 0.0 if refused else targets[arm, joint]
            acted[arm, joint] = refused
            for tick in range(path.shape[2]):
                acceleration, why = _joint_tick(
                    position, velocity, acceleration, target, measured[arm, joint], limits[joint], dt
                )
                position, velocity = after_tick(position, velocity, acceleration, dt)
                path[0, arm, tick, joint] = position
                path[1, arm, tick, joint] = velocity
                path[2, arm, tick, joint] = acceleration
                acted[arm, joint] |= why


class Envelope:
    """Limits on position, speed, acceleration, jerk and lead over the measurement. It keeps no state of its own."""

    def __init__(self, arm: Arm) -> None:
        self.tick = arm.tick
        self.lowest, self.highest = arm.column("limits.lowest_command"), arm.column("limits.highest_command")
        self.speed, self.acceleration = arm.column("limits.speed"), arm.column("limits.acceleration")
        self._change = arm.column("limits.jerk") * arm.tick
        self._limits = np.column_stack(
            [self.lowest, self.highest, self.speed, self.acceleration, self._change, arm.column("limits.lead")]
        )

    def advance(
        self, command: Command, velocity: Floats, measured: Floats, age: Floats, ticks: int
    ) -> tuple[Command, Flags]:
        """Follow `velocity` for some ticks, as closely as is safe.

        `command` is one at rest, or one that this envelope gave. `velocity` and `measured` are (arms, joints);
        `age` (arms,) is the measurement's. If any of an arm's values is stale or not finite, all of its joints brake.
        Returns the path, (arms, ticks, joints), and each joint's `Limit`s, (arms, joints).
        """
        shape = (len(age), len(self._limits))
        for array in (*command, velocity, measured):
            if array.shape != shape:
                raise ValueError(f"Expected arrays of shape {shape}, got {array.shape}.")
        path, acted = np.empty((3, shape[0], ticks, shape[1])), np.empty(shape, np.uint16)
        _advance(self._limits, self.tick, *command, velocity, measured, age, path, acted)
        return Command(path[0], path[1], path[2]), acted

    def admits(self, command: Command) -> Bools:
        """Whether each arm's command, which came from elsewhere, can brake without breaking a limit on its motion."""
        _, velocity, acceleration = command
        with np.errstate(all="ignore"):
            easing = np.floor(np.abs(acceleration) / self._change)
            gain = self.tick * easing * (np.abs(acceleration) - self._change * (easing + 1) / 2)
            peak = np.maximum(np.abs(velocity), np.abs(velocity + np.copysign(gain, acceleration)))
        inside = (peak <= self.speed + 1e-9) & (np.abs(acceleration) <= self.acceleration + 1e-9)
        return np.asarray((inside & np.isfinite(command.position)).all(axis=-1))
