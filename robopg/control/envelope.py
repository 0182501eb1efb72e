"""The safety envelope: the only way from a wanted joint speed to a command.

A tick passes only if braking from it stays inside every limit. Otherwise it is cut back, or the braking that the
tick before proved safe goes on. So a safe way to rest always exists, and to hold is to take it.
"""

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import as_rows
from robopg.arrays import Bools, Flags, Floats, kernel
from robopg.control.each_joint import joint_tick
from robopg.control.limit import Limit
from robopg.control.margins import Margins, margins_of
from robopg.control.nearness import repulsion_at, room_at
from robopg.control.profile import CHANGE, MOST, after_tick, next_acceleration
from robopg.control.state import Command
from robopg.control.whole_arm import keep_margins, new_work

__all__ = ["STALE_TICKS", "Envelope", "Limit"]

STALE_TICKS = 6
"""A measurement older than this many bus ticks is refused."""

_NOT_FINITE, _STALE = Limit.NOT_FINITE.value, Limit.STALE.value


@kernel()
def _advance(
    limits: Floats, margins: Margins, dt: float, longest: int, given: Floats, path: Floats, acted: Flags
) -> None:
    """A row of `given` is an arm's state, then its target velocities, its measured positions and their age."""
    joints = len(limits)
    work, wanted, brake = new_work(margins, longest), np.empty(joints), np.empty(joints)
    for arm in range(len(given)):
        state, targets, measured = given[arm, : 3 * joints], given[arm, 3 * joints :], given[arm, 4 * joints :]
        refused = 0 if 0 <= given[arm, -1] <= STALE_TICKS * dt else _STALE
        for joint in range(joints):
            if not (np.isfinite(targets[joint]) and np.isfinite(measured[joint])):
                refused |= _NOT_FINITE
        acted[arm] = refused
        for tick in range(path.shape[2]):
            braking = True
            for joint in range(joints):
                position, velocity, acceleration = state[joint], state[joints + joint], state[2 * joints + joint]
                target, own = 0.0 if refused else targets[joint], limits[joint]
                wanted[joint], why = joint_tick(position, velocity, acceleration, target, measured[joint], own, dt)
                brake[joint] = next_acceleration(velocity, acceleration, 0.0, own[MOST], own[CHANGE], dt)
                acted[arm, joint] |= why
                braking &= wanted[joint] == brake[joint]
            if not braking:
                keep_margins(margins, limits, dt, state, wanted, brake, work, acted[arm])
            for joint in range(joints):
                state[joint], state[joints + joint] = after_tick(state[joint], state[joints + joint], wanted[joint], dt)
                state[2 * joints + joint] = wanted[joint]
                for part in range(3):
                    path[part, arm, tick, joint] = state[part * joints + joint]


class Envelope:
    """Every limit of an arm file. It keeps no state of its own."""

    def __init__(self, arm: Arm) -> None:
        self.tick = arm.tick
        self.lowest, self.highest = arm.column("limits.lowest_command"), arm.column("limits.highest_command")
        self.speed, self.acceleration = arm.column("limits.speed"), arm.column("limits.acceleration")
        self._change = arm.column("limits.jerk") * arm.tick
        self._limits = np.column_stack(
            [self.lowest, self.highest, self.speed, self.acceleration, self._change, arm.column("limits.lead")]
        )
        self._margins = margins_of(arm)
        self._longest = (
            int((self.speed / (self.acceleration * arm.tick) + 3 * self.acceleration / self._change).max()) + 8
        )
        home = arm.column("home")[None]
        self.advance(Command.at_rest(home), 0 * home, home, np.zeros(1), 1)  # compile now, not with the arm moving
        self.room(home)
        self.repulsion(home, 1.0)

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
        given = np.concatenate([*command, velocity, measured, age[:, None]], axis=1, dtype=np.float64)
        _advance(self._limits, self._margins, self.tick, self._longest, np.ascontiguousarray(given), path, acted)
        return Command(path[0], path[1], path[2]), acted

    def room(self, poses: Floats) -> Floats:
        """How much further than the clearance each checked pair of shapes is apart: (poses, pairs), m."""
        return room_at(self._margins, self._copied(poses))

    def repulsion(self, poses: Floats, near: float) -> Floats:
        """Σ (1 − room/near)·∂room/∂pose over the pairs with less room than `near`: (poses, joints), m/rad."""
        return repulsion_at(self._margins, self._copied(poses), near)

    def _copied(self, poses: Floats) -> Floats:
        return np.array(as_rows(poses, len(self._limits)), np.float64, order="C")

    def admits(self, command: Command) -> Bools:
        """Whether each arm's command, which came from elsewhere, can brake without breaking a limit on its motion."""
        _, velocity, acceleration = command
        with np.errstate(all="ignore"):
            easing = np.floor(np.abs(acceleration) / self._change)
            gain = self.tick * easing * (np.abs(acceleration) - self._change * (easing + 1) / 2)
            peak = np.maximum(np.abs(velocity), np.abs(velocity + np.copysign(gain, acceleration)))
        inside = (peak <= self.speed + 1e-9) & (np.abs(acceleration) <= self.acceleration + 1e-9)
        return np.asarray((inside & np.isfinite(command.position)).all(axis=-1))
