"""The safety envelope: the only way from a wanted joint speed to a command.

A tick passes only if braking from it stays inside every limit. Otherwise it is cut back, or the braking that the
tick before proved safe goes on. So a safe way to rest always exists, and to hold is to take it.
"""

import threading
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import FRAME_SIZE, PerJoint, as_rows, place
from robopg.arrays import Bools, Flags, Floats
from robopg.control.clearance import fill_room
from robopg.control.each_joint import joint_tick
from robopg.control.limit import Limit
from robopg.control.margins import Margins, margins_of
from robopg.control.profile import CHANGE, MOST, SPEED, after_tick, next_acceleration, peak_speed
from robopg.control.state import Command, PackedStates, command_of, measurement_of
from robopg.control.whole_arm import Work, keep_margins, new_work, unsafe_lane
from robopg.kernels import inner, kernel, load, stack
from robopg.kernels.lanes import LANES

__all__ = ["STALE_TICKS", "Envelope", "Limit", "braking_ticks"]

STALE_TICKS = 6
"""A measurement older than this many bus ticks is refused."""

_FAR = 0.1
"""`room` is worked out closely up to this, m."""
_NOT_FINITE, _STALE = Limit.NOT_FINITE.value, Limit.STALE.value


Paths = Annotated[Floats, "3 arms ticks joints"]
"""Positions, velocities and accelerations."""
Acted = Annotated[Flags, "arms joints"]
Admitted = Annotated[Bools, "arms"]
Limits = Annotated[Floats, "joints 6"]


class Bounds(NamedTuple):
    """An envelope, as kernels take it."""

    limits: Limits
    margins: Margins
    dt: float


@inner
def is_fresh(age: float, dt: float) -> bool:
    return 0 <= age <= STALE_TICKS * dt


@inner
def advance_all(bounds: Bounds, work: Work, states: Floats, targets: Floats, paths: Floats, acted: Flags) -> None:
    """`Envelope.advance`, for packed states.

    Nearly every tick passes the second stage unchanged. So the paths are made by the first stage alone, and their ticks
    checked side by side. Only an arm with a tick that fails is taken through both stages, tick by tick.
    """
    limits, margins, dt = bounds
    _, arms, ticks, joints = paths.shape
    for arm in range(arms):
        _follow(bounds, work, states[arm], targets[arm], False, arm, paths, acted[arm])
    # Ticks are numbered through all the arms. Those before `first` are settled, and those up to `end` are tried next.
    first, end = 0, LANES
    while first < arms * ticks:
        for lane in range(LANES):
            arm, tick = divmod(min(first + lane, end - 1, arms * ticks - 1), ticks)
            for part in range(3):
                for joint in range(joints):
                    work.path_lanes[0, part * joints + joint, lane] = paths[part, arm, tick, joint]
        lane = unsafe_lane(margins, limits, dt, work)
        arm = (first + lane) // ticks
        if lane < 0:
            first, end = end, end + LANES
        elif arm * ticks > first:  # the arms before it are not proved yet
            end = arm * ticks
        else:
            _follow(bounds, work, states[arm], targets[arm], True, arm, paths, acted[arm])
            first, end = (arm + 1) * ticks, (arm + 1) * ticks + LANES


@inner
def _follow(
    bounds: Bounds, work: Work, given: Floats, targets: Floats, both_stages: bool, arm: int, paths: Floats, acted: Flags
) -> None:
    """One arm, which is number `arm` in `paths`."""
    limits, margins, dt = bounds
    joints = len(limits)
    state, wanted, brake = stack(3 * joints), stack(joints), stack(joints)
    command, (measured, _, age) = command_of(given, joints), measurement_of(given, joints)
    refused = 0 if is_fresh(age, dt) else _STALE
    for joint in range(joints):
        for part in range(3):
            state[part * joints + joint] = command[part][joint]
        if not (np.isfinite(targets[joint]) and np.isfinite(measured[joint])):
            refused |= _NOT_FINITE
    acted[:] = refused
    for tick in range(paths.shape[2]):
        braking = True
        for joint in range(joints):
            position, velocity, acceleration = state[joint], state[joints + joint], state[2 * joints + joint]
            target, own = 0.0 if refused else targets[joint], limits[joint]
            wanted[joint], why = joint_tick(position, velocity, acceleration, target, measured[joint], own, dt)
            acted[joint] |= why
            if both_stages:
                brake[joint] = next_acceleration(velocity, acceleration, 0.0, own[MOST], own[CHANGE], dt)
                braking &= wanted[joint] == brake[joint]
        if not braking:
            keep_margins(margins, limits, dt, state, wanted, brake, work, acted)
        for joint in range(joints):
            state[joint], state[joints + joint] = after_tick(state[joint], state[joints + joint], wanted[joint], dt)
            state[2 * joints + joint] = wanted[joint]
            for part in range(3):
                paths[part, arm, tick, joint] = state[part * joints + joint]


@kernel
def _advance(bounds: Bounds, work: Work, states: PackedStates, targets: PerJoint, paths: Paths, acted: Acted) -> None:
    advance_all(bounds, work, states, targets, paths, acted)


@inner
def can_brake(limits: Floats, dt: float, command: tuple[Floats, Floats, Floats]) -> bool:
    """`Envelope.admits` for one arm."""
    position, velocity, acceleration = command
    for joint in range(len(limits)):
        speed = peak_speed(velocity[joint], acceleration[joint], limits[joint, CHANGE], dt)
        inside = speed <= limits[joint, SPEED] + 1e-9 and abs(acceleration[joint]) <= limits[joint, MOST] + 1e-9
        if not (inside and np.isfinite(position[joint])):
            return False
    return True


@kernel
def _admit(
    limits: Limits, dt: float, position: PerJoint, velocity: PerJoint, acceleration: PerJoint, admitted: Admitted
) -> None:
    for arm in range(len(admitted)):
        admitted[arm] = can_brake(limits, dt, (position[arm], velocity[arm], acceleration[arm]))


@kernel
def _room(margins: Margins, poses: PerJoint, room: Annotated[Floats, "arms pairs"]) -> None:
    frames = stack(len(margins.chain), FRAME_SIZE)
    for arm in range(len(poses)):
        place(margins.chain, poses[arm], frames)
        fill_room(margins.shapes, frames, _FAR, room[arm])


class _OwnWork(threading.local):
    def __init__(self, margins: Margins, longest: int) -> None:
        self.work = new_work(margins, longest)


class Envelope:
    """Every limit of an arm file. It keeps no state of its own, and threads may share it."""

    def __init__(self, arm: Arm) -> None:
        load()
        self.tick = arm.tick
        self.lowest, self.highest = arm.column("limits.lowest_command"), arm.column("limits.highest_command")
        self.speed, self.acceleration = arm.column("limits.speed"), arm.column("limits.acceleration")
        change, lead = arm.column("limits.jerk") * arm.tick, arm.column("limits.lead")
        limits = np.column_stack([self.lowest, self.highest, self.speed, self.acceleration, change, lead])
        self.bounds = Bounds(limits, margins_of(arm), arm.tick)
        self.per_thread = _OwnWork(self.bounds.margins, braking_ticks(arm) + 8)

    def advance(
        self, command: Command, velocity: Floats, measured: Floats, age: Floats, ticks: int
    ) -> tuple[Command, Flags]:
        """Follow `velocity` for some ticks, as closely as is safe.

        `command` is one at rest, or one that this envelope gave. `velocity` and `measured` are (arms, joints);
        `age` (arms,) is the measurement's. If any of an arm's values is stale or not finite, all of its joints brake.
        Returns the path, (arms, ticks, joints), and each joint's `Limit`s, (arms, joints).
        """
        arms, joints = len(age), len(self.speed)
        for array in (*command, velocity, measured):
            if array.shape != (arms, joints):
                raise ValueError(f"Expected arrays of shape {arms, joints}, got {array.shape}.")
        paths, acted = np.empty((3, arms, ticks, joints)), np.empty((arms, joints), np.uint16)
        unread = velocity  # the envelope has no use for a measured velocity
        states = np.concatenate([measured, unread, *command, age[:, None]], 1, np.empty((arms, 5 * joints + 1)))
        _advance(self.bounds, self.per_thread.work, states, _plain(velocity), paths, acted)
        return Command(paths[0], paths[1], paths[2]), acted

    def room(self, poses: Floats) -> Floats:
        """How much further than the clearance each checked pair of shapes is apart: (poses, pairs), m."""
        poses, margins = as_rows(poses, len(self.speed)), self.bounds.margins
        room = np.full((len(poses), len(margins.shapes.pairs)), np.nan)
        _room(margins, poses, room)
        return room

    def admits(self, command: Command) -> Bools:
        """Whether each arm's command, which came from elsewhere, can brake without breaking a limit on its motion."""
        position, velocity, acceleration = map(_plain, command)
        admitted = np.empty(len(position), bool)
        _admit(self.bounds.limits, self.tick, position, velocity, acceleration, admitted)
        return admitted


def braking_ticks(arm: Arm) -> int:
    """No command that the envelope admits takes longer than this to brake, but for a few ticks of rounding."""
    speed, most, jerk = (arm.column(f"limits.{name}") for name in ("speed", "acceleration", "jerk"))
    return round((speed / most + 3 * most / jerk).max() * arm.rate)


_plain = partial(np.ascontiguousarray, dtype=np.float64)
