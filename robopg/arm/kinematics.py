"""Where the links and the tool are, for many poses at once.

Compiled here rather than asked of MuJoCo: the driver and the server then need no simulator, and a training step
spends its time on physics. The tests hold every result to MuJoCo's.
"""

from collections.abc import Sequence

import numpy as np
from numba import float64

from robopg.arm.model import Arm
from robopg.arm.vectors import ZERO, Quaternion, Triple, compose, cross, dot, plus, rotate, triple
from robopg.arrays import Floats, inner, kernel, reads, writes

# A chain has a row for each link, in the frame of the link before; `place` gives the same in the base frame.
ORIGIN, AXIS, TURN, FRAME_SIZE = 0, 3, 6, 10


def chain_of(arm: Arm) -> Floats:
    unit = (c / np.linalg.norm(c, axis=1, keepdims=True) for c in map(arm.column, ("link.axis", "link.orientation")))
    return np.column_stack([arm.column("link.position"), *unit])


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
    for joint, link in enumerate(chain):
        origin = plus(origin, rotate(turn, triple(link, ORIGIN)), 1.0)
        axis, sine = triple(link, AXIS), np.sin(pose[joint] / 2)
        swing = (np.cos(pose[joint] / 2), sine * axis[0], sine * axis[1], sine * axis[2])
        turn = compose(compose(turn, turn_of(link)), swing)
        for column, value in enumerate(origin + rotate(turn, axis) + turn):
            frames[joint, column] = value


@kernel(reads(2), reads(1), reads(2), writes(2), writes(3))
def _tool(chain: Floats, offset: Floats, poses: Floats, points: Floats, jacobians: Floats) -> None:
    frames = np.empty((len(chain), FRAME_SIZE))
    for row, pose in enumerate(poses):
        place(chain, pose, frames)
        point = in_base(frames[-1], triple(offset, 0))
        points[row, 0], points[row, 1], points[row, 2] = point
        for joint, frame in enumerate(frames):
            swing = cross(triple(frame, AXIS), plus(point, triple(frame, ORIGIN), -1.0))
            jacobians[row, 0, joint], jacobians[row, 1, joint], jacobians[row, 2, joint] = swing


@kernel(reads(3), reads(2), float64, writes(2))
def _least_squares(jacobians: Floats, errors: Floats, damping: float, steps: Floats) -> None:
    for row, jacobian in enumerate(jacobians):
        a, b, c = (damping**2, 0.0, 0.0), (0.0, damping**2, 0.0), (0.0, 0.0, damping**2)
        for joint in range(jacobian.shape[1]):
            column = triple(jacobian[:, joint], 0)
            a, b, c = plus(a, column, column[0]), plus(b, column, column[1]), plus(c, column, column[2])
        error = triple(errors[row], 0)
        force = dot(cross(b, c), error), dot(cross(c, a), error), dot(cross(a, b), error)  # Cramer's rule
        for joint in range(jacobian.shape[1]):
            steps[row, joint] = dot(triple(jacobian[:, joint], 0), force) / dot(a, cross(b, c))


def joint_step(jacobian: Floats, error: Floats, damping: float) -> Floats:
    """Δq = Jᵀ(JJᵀ + λ²I)⁻¹e: the damped least-squares joint motion that moves the tool by `error`.

    Shapes: (arms, 3, joints) and (arms, 3) give (arms, joints).
    """
    if error.shape != jacobian.shape[:2] or error.shape[1] != 3:
        raise ValueError(f"Expected errors of shape ({len(jacobian)}, 3), got {error.shape}.")
    steps = np.empty((len(error), jacobian.shape[2]))
    _least_squares(jacobian, error, damping, steps)
    return steps


def as_rows(values: Floats, joints: int) -> Floats:
    if values.shape[-1] != joints:
        raise ValueError(f"Expected {joints} joints, got shape {values.shape}.")
    return values.reshape(-1, joints)


class Kinematics:
    """Poses have shape (..., joints), in rad."""

    def __init__(self, arm: Arm) -> None:
        self._chain, self._offset = chain_of(arm), np.array(arm.tool)

    def tool(self, pose: Floats) -> Floats:
        """The tool point in the base frame: (..., 3), m."""
        return self.tool_and_jacobian(pose)[0]

    def tool_and_jacobian(self, pose: Floats) -> tuple[Floats, Floats]:
        """The tool point, and its derivative by the pose: (..., 3) and (..., 3, joints)."""
        joints = len(self._chain)
        points, jacobians = np.empty((*pose.shape[:-1], 3)), np.empty((*pose.shape[:-1], 3, joints))
        _tool(self._chain, self._offset, as_rows(pose, joints), points.reshape(-1, 3), jacobians.reshape(-1, 3, joints))
        return points, jacobians
