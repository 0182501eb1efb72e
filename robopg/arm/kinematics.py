"""Where the links and the tool are, for many poses at once.

Compiled here rather than asked of MuJoCo: the driver and the server then need no simulator, and a training step
spends its time on physics. The tests hold every result to MuJoCo's.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from robopg.arm.model import Arm
from robopg.arm.vectors import ZERO, Quaternion, Triple, compose, cross, dot, plus, put, rotate, triple, turn_about
from robopg.arrays import Floats
from robopg.kernels import inner, kernel, load, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, gather, scatter

# A chain has a row for each link, in the frame of the link before; `place` gives the same in the base frame.
ORIGIN, AXIS, TURN, FRAME_SIZE = 0, 3, 6, 10
Chain = Annotated[Floats, "joints 10"]
PerJoint = Annotated[Floats, "arms joints"]


def chain_of(arm: Arm) -> Floats:
    unit = (c / np.linalg.norm(c, axis=1, keepdims=True) for c in map(arm.column, ("link.axis", "link.orientation")))
    return np.column_stack([arm.column("link.position"), *unit])


def reach_of(arm: Arm) -> float:
    """The furthest that the tool may be from the first joint, m."""
    return float(np.linalg.norm([*arm.column("link.position")[1:], arm.tool], axis=1).sum())


def levers(arm: Arm, link: int, point: Sequence[float]) -> Floats:
    """For each joint, a distance from its axis that a point of `link` never exceeds; zero if it does not move it."""
    chain, result = chain_of(arm), np.zeros(len(arm.joints))
    # The point is always within `beyond` of `offset`, which is fixed in the frame of the link at hand.
    offset, beyond = np.array(point, np.float64), 0.0
    for joint in range(link, -1, -1):
        axis = chain[joint, AXIS:TURN]
        on_axis = axis * (offset @ axis)
        result[joint] = beyond = beyond + float(np.linalg.norm(offset - on_axis))
        offset = chain[joint, ORIGIN:AXIS] + rotate(turn_of(chain[joint]), triple(on_axis, 0))
    return result


@inner
def turn_of(frame: Floats) -> Quaternion:
    return frame[TURN], frame[TURN + 1], frame[TURN + 2], frame[TURN + 3]


@inner
def in_base(frame: Floats, point: Triple) -> Triple:
    """A point of a placed link, in the base frame."""
    return plus(triple(frame, ORIGIN), rotate(turn_of(frame), point), 1.0)


@inner
def place(chain: Floats, pose: Floats, frames: Floats) -> None:
    origin, turn = ZERO, (1.0, 0.0, 0.0, 0.0)
    for joint in range(len(chain)):
        link = chain[joint]
        origin = plus(origin, rotate(turn, triple(link, ORIGIN)), 1.0)
        axis = triple(link, AXIS)
        turn = compose(turn, compose(turn_of(link), turn_about(axis, pose[joint])))
        put(frames[joint], ORIGIN, origin)
        put(frames[joint], AXIS, rotate(turn, axis))
        frames[joint, TURN] = turn[0]
        put(frames[joint], TURN + 1, turn[1:])


@inner
def fill_jacobian(frames: Floats, offset: Triple, jacobian: Floats) -> Triple:
    """For the point at `offset` in the last of the placed links, which it returns. `jacobian` is (3, joints)."""
    point = in_base(frames[-1], offset)
    for joint in range(len(frames)):
        swing = cross(triple(frames[joint], AXIS), plus(point, triple(frames[joint], ORIGIN), -1.0))
        jacobian[0, joint], jacobian[1, joint], jacobian[2, joint] = swing
    return point


@inner
def fill_joint_step(jacobian: Floats, error: Triple, damping: float, step: Floats) -> None:
    a, b, c = (damping * damping, 0.0, 0.0), (0.0, damping * damping, 0.0), (0.0, 0.0, damping * damping)
    for joint in range(len(step)):
        column = jacobian[0, joint], jacobian[1, joint], jacobian[2, joint]
        a, b, c = plus(a, column, column[0]), plus(b, column, column[1]), plus(c, column, column[2])
    force = dot(cross(b, c), error), dot(cross(c, a), error), dot(cross(a, b), error)  # Cramer's rule
    for joint in range(len(step)):
        step[joint] = dot((jacobian[0, joint], jacobian[1, joint], jacobian[2, joint]), force) / dot(a, cross(b, c))


@kernel
def _tool(
    chain: Chain,
    offset: Annotated[Floats, "3"],
    poses: PerJoint,
    points: Annotated[Floats, "arms 3"],
    jacobians: Annotated[Floats, "arms 3 joints"],
) -> None:
    joints = len(chain)
    pose_parts, point_parts, jacobian_parts = stack(joints, LANES), stack(3, LANES), stack(3, joints, LANES)
    pose = as_lanes(pose_parts)
    frames = stack_like(pose, joints, FRAME_SIZE)
    for first in range(0, len(poses), LANES):
        gather(poses, first, pose_parts)
        place(chain, pose, frames)
        put(as_lanes(point_parts), 0, fill_jacobian(frames, triple(offset, 0), as_lanes(jacobian_parts)))
        scatter(point_parts, first, points)
        for axis in range(3):
            scatter(jacobian_parts[axis], first, jacobians[:, axis])


@kernel
def _tool_pose(
    chain: Chain, offset: Annotated[Floats, "3"], poses: PerJoint, tools: Annotated[Floats, "arms 7"]
) -> None:
    pose_parts, tool_parts = stack(len(chain), LANES), stack(7, LANES)
    pose, tool = as_lanes(pose_parts), as_lanes(tool_parts)
    frames = stack_like(pose, len(chain), FRAME_SIZE)
    for first in range(0, len(poses), LANES):
        gather(poses, first, pose_parts)
        place(chain, pose, frames)
        put(tool, 0, in_base(frames[-1], triple(offset, 0)))
        tool[3], tool[4], tool[5], tool[6] = turn_of(frames[-1])
        scatter(tool_parts, first, tools)


@kernel
def _joint_steps(
    jacobians: Annotated[Floats, "arms 3 joints"], errors: Annotated[Floats, "arms 3"], damping: float, steps: PerJoint
) -> None:
    for arm in range(len(errors)):
        fill_joint_step(jacobians[arm], triple(errors[arm], 0), damping, steps[arm])


def joint_step(jacobian: Floats, error: Floats, damping: float) -> Floats:
    """Δq = Jᵀ(JJᵀ + λ²I)⁻¹e: the damped least-squares joint motion that moves the tool by `error`.

    Shapes: (arms, 3, joints) and (arms, 3) give (arms, joints).
    """
    steps = np.empty((len(error), jacobian.shape[-1]))
    _joint_steps(np.ascontiguousarray(jacobian, float), np.ascontiguousarray(error, float), damping, steps)
    return steps


def as_rows(values: Floats, joints: int) -> Floats:
    if values.shape[-1] != joints:
        raise ValueError(f"Expected {joints} joints, got shape {values.shape}.")
    return np.ascontiguousarray(values, float).reshape(-1, joints)


class Kinematics:
    """Poses have shape (..., joints), in rad."""

    def __init__(self, arm: Arm) -> None:
        load()
        self._chain, self._offset = chain_of(arm), np.array(arm.tool, float)

    def tool(self, pose: Floats) -> Floats:
        """The tool point in the base frame: (..., 3), m."""
        return self.pose(pose)[..., :3].copy()

    def pose(self, pose: Floats) -> Floats:
        """The tool point, and then the last link's orientation as a quaternion: (..., 7)."""
        tools = np.empty((*pose.shape[:-1], 7))
        _tool_pose(self._chain, self._offset, as_rows(pose, len(self._chain)), tools.reshape(-1, 7))
        return tools

    def tool_and_jacobian(self, pose: Floats) -> tuple[Floats, Floats]:
        """The tool point, and its derivative by the pose: (..., 3) and (..., 3, joints)."""
        joints = len(self._chain)
        points, jacobians = np.empty((*pose.shape[:-1], 3)), np.empty((*pose.shape[:-1], 3, joints))
        _tool(self._chain, self._offset, as_rows(pose, joints), points.reshape(-1, 3), jacobians.reshape(-1, 3, joints))
        return points, jacobians
