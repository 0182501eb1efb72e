"""The limits that depend on all joints at once, each as a margin that must not fall below zero.

The first rows are the pairs of shapes; then come tool speed, and each joint's torque. A state is one vector: every
joint's position, then velocity, then acceleration.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import GRAVITY, Bodies, bodies_of, fill_torque
from robopg.arm.kinematics import AXIS, FRAME_SIZE, ORIGIN, Chain, chain_of, in_base, levers, place
from robopg.arm.vectors import ZERO, cross, dot, plus, triple
from robopg.arrays import Floats, Integers
from robopg.control.clearance import Shapes, fill_room, shapes_of
from robopg.control.limit import Limit
from robopg.kernels import inner, stack_like

_ROOM_ENOUGH = 0.02
"""With more room than this, to look again soon costs less than to know it closely, m."""


class Margins(NamedTuple):
    chain: Chain
    bodies: Bodies
    shapes: Shapes
    tool_speed: float
    effort: Annotated[Floats, "joints"]
    slopes: Annotated[Floats, "rows state"]
    """A bound on how much each margin changes with each value of the state."""
    limits: Annotated[Integers, "rows"]
    """Each row's `Limit`."""


def margins_of(arm: Arm) -> Margins:
    shapes, by_pose = shapes_of(arm)
    joints, speed = len(arm.joints), arm.column("limits.speed")
    outer = np.maximum.outer(np.arange(joints), np.arange(joints))
    # Turning joint k changes the tool's motion by joint j at most by the tool's lever about the outer of the two.
    to_tool = levers(arm, joints - 1, arm.tool)
    tool = np.concatenate([to_tool[outer] @ speed, to_tool, np.zeros(joints)])
    slopes = np.vstack([np.pad(by_pose, ((0, 0), (0, 2 * joints))), tool, _torque_slopes(arm, outer)])
    limits = np.array([*shapes.pairs[:, 0], Limit.TOOL_SPEED, *[Limit.TORQUE] * joints], np.int64)
    effort = arm.column("limits.effort")
    return Margins(chain_of(arm), bodies_of(arm), shapes, arm.workspace.tool_speed, effort, slopes, limits)


def _torque_slopes(arm: Arm, outer: Integers) -> Floats:
    """From τⱼ = Σ Mⱼₖ·aₖ + Σ Cⱼₖₗ·vₖ·vₗ + gⱼ, with every lever at its longest and every term of one sign.

    Each further turn of a joint k takes a cross product with its axis, which never lengthens a vector.
    """
    joints, (mass, centers, moments) = len(arm.joints), arm.inertials()
    reach = np.array([levers(arm, link, center) for link, center in enumerate(centers)])
    turns = np.tril(np.ones((joints, joints)))
    spin = moments[:, :3].sum(axis=1) / 2  # no principal moment is over half the trace
    inertia = reach.T @ (mass[:, None] * reach) + turns.T @ (spin[:, None] * turns)
    speed, acceleration = arm.column("limits.speed"), arm.column("limits.acceleration")
    coriolis = inertia[:, outer] @ speed
    by_pose = GRAVITY * (mass @ reach)[outer] + 2 * inertia[:, outer] @ acceleration + 2 * coriolis[:, outer] @ speed
    armature, damping = (np.diag(arm.estimates(name).mean(axis=0)) for name in ("armature", "damping"))
    return np.hstack([by_pose, 2 * coriolis + damping, inertia + armature])


@inner
def fill_margins(margins: Margins, state: Floats, moving: bool, values: Floats) -> None:
    """The rows that depend on motion, or else those that depend on the pose alone and are NaN."""
    joints, first, frames = (
        len(margins.chain),
        len(margins.shapes.pairs),
        stack_like(state, len(margins.chain), FRAME_SIZE),
    )
    place(margins.chain, state, frames)
    if not moving:
        fill_room(margins.shapes, frames, _ROOM_ENOUGH, values)
        return
    tool, motion = in_base(frames[-1], triple(margins.shapes.capsules[-1], 0)), ZERO
    for joint in range(joints):
        swing = cross(triple(frames[joint], AXIS), plus(tool, triple(frames[joint], ORIGIN), -1.0))
        motion = plus(motion, swing, state[joints + joint])
    values[first] = margins.tool_speed - math.sqrt(dot(motion, motion))
    torques = values[first + 1 :]
    fill_torque(margins.bodies, frames, state[joints:], state[2 * joints :], torques)
    for joint in range(joints):
        torques[joint] = margins.effort[joint] - abs(torques[joint])
