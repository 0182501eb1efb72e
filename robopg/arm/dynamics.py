"""The torque that a motion takes, by the recursive Newton-Euler method."""

from typing import Annotated

import numpy as np

from robopg.arm.kinematics import AXIS, FRAME_SIZE, ORIGIN, Chain, PerJoint, as_rows, chain_of, in_base, place, turn_of
from robopg.arm.model import Arm
from robopg.arm.vectors import ZERO, Quaternion, Triple, cross, dot, plus, put, rotate, triple
from robopg.arrays import Floats
from robopg.kernels import inner, kernel, load, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, gather, scatter

GRAVITY = 9.81

_CENTER, _INERTIA, _MASS, _ARMATURE, _DAMPING = 0, 3, 9, 10, 11
Bodies = Annotated[Floats, "joints 12"]


@inner
def _inertia_times(body: Floats, turn: Quaternion, vector: Triple) -> Triple:
    local = rotate((turn[0], -turn[1], -turn[2], -turn[3]), vector)
    (xx, yy, zz), (xy, xz, yz) = triple(body, _INERTIA), triple(body, _INERTIA + 3)
    return rotate(turn, (dot((xx, xy, xz), local), dot((xy, yy, yz), local), dot((xz, yz, zz), local)))


@inner
def _carried(acceleration: Triple, spin: Triple, spin_up: Triple, lever: Triple) -> Triple:
    """The acceleration of a point at `lever` from one that has `acceleration`, on the same rigid body."""
    return plus(plus(acceleration, cross(spin_up, lever), 1.0), cross(spin, cross(spin, lever)), 1.0)


@inner
def fill_torque(bodies: Floats, frames: Floats, velocities: Floats, accelerations: Floats, torques: Floats) -> None:
    """For links placed at `frames`."""
    loads = stack_like(frames, len(frames), 6)
    # A base that accelerates upwards stands in for gravity.
    origin, acceleration, spin, spin_up = ZERO, (0.0, 0.0, GRAVITY), ZERO, ZERO
    for joint in range(len(frames)):
        frame = frames[joint]
        body, axis, turn = bodies[joint], triple(frame, AXIS), turn_of(frame)
        acceleration = _carried(acceleration, spin, spin_up, plus(triple(frame, ORIGIN), origin, -1.0))
        spin_up = plus(plus(spin_up, axis, accelerations[joint]), cross(spin, axis), velocities[joint])
        origin, spin = triple(frame, ORIGIN), plus(spin, axis, velocities[joint])
        center = in_base(frame, triple(body, _CENTER))
        force = plus(ZERO, _carried(acceleration, spin, spin_up, plus(center, origin, -1.0)), body[_MASS])
        moment = plus(_inertia_times(body, turn, spin_up), cross(spin, _inertia_times(body, turn, spin)), 1.0)
        put(loads[joint], 0, force)
        put(loads[joint], 3, plus(moment, cross(center, force), 1.0))
    force, moment = ZERO, ZERO
    for joint in range(len(frames) - 1, -1, -1):
        force, moment = plus(force, triple(loads[joint], 0), 1.0), plus(moment, triple(loads[joint], 3), 1.0)
        about_joint = plus(moment, cross(triple(frames[joint], ORIGIN), force), -1.0)
        torques[joint] = (
            dot(triple(frames[joint], AXIS), about_joint)
            + bodies[joint, _ARMATURE] * accelerations[joint]
            + bodies[joint, _DAMPING] * velocities[joint]
        )


@kernel
def _torques(
    chain: Chain, bodies: Bodies, poses: PerJoint, velocities: PerJoint, accelerations: PerJoint, torques: PerJoint
) -> None:
    joints = len(chain)
    parts = stack(4, joints, LANES)
    lanes = as_lanes(parts)
    frames = stack_like(lanes, joints, FRAME_SIZE)
    for first in range(0, len(poses), LANES):
        for part, given in enumerate((poses, velocities, accelerations)):
            gather(given, first, parts[part])
        place(chain, lanes[0], frames)
        fill_torque(bodies, frames, lanes[1], lanes[2], lanes[3])
        scatter(parts[3], first, torques)


def bodies_of(arm: Arm) -> Floats:
    mass, center, inertia = arm.inertials()
    drivetrain = (arm.estimates(name).mean(axis=0) for name in ("armature", "damping"))
    return np.column_stack([center, inertia, mass, *drivetrain])


class Dynamics:
    """Of the declared arm, with the mean of its two drivetrain estimates and no dry friction."""

    def __init__(self, arm: Arm) -> None:
        load()
        self._chain, self._bodies = chain_of(arm), bodies_of(arm)

    def torque(self, position: Floats, velocity: Floats, acceleration: Floats) -> Floats:
        """The feed-forward for a command: gravity, inertia and viscous friction. All are (..., joints); N·m."""
        if not position.shape == velocity.shape == acceleration.shape:
            raise ValueError(f"Shapes differ: {position.shape}, {velocity.shape} and {acceleration.shape}.")
        poses, velocities, accelerations = (
            as_rows(part, len(self._chain)) for part in (position, velocity, acceleration)
        )
        torques = np.empty(poses.shape)
        _torques(self._chain, self._bodies, poses, velocities, accelerations, torques)
        return torques.reshape(position.shape)

    def gravity(self, pose: Floats) -> Floats:
        """The torque that holds a pose: (..., joints), N·m."""
        return self.torque(pose, np.zeros_like(pose), np.zeros_like(pose))
