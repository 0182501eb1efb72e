"""Tool position, its Jacobian and gravity torque, for many poses at once.

Compiled here rather than asked of MuJoCo: the driver and the server then need no simulator, and a training step
spends its time on physics. The tests hold every result to MuJoCo's.
"""

import numpy as np
from numba import float64

from robopg.arm.model import Arm
from robopg.arrays import Floats, kernel, reads, writes

GRAVITY = 9.81

# The chain has a row for each link; these are the first columns of its parts.
_POSITION, _AXIS, _CENTER, _ORIENTATION, _MASS = 0, 3, 6, 9, 13

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


@kernel()
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel()
def _plus(a: Triple, b: Triple, scale: float) -> Triple:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@kernel()
def _triple(values: Floats, first: int) -> Triple:
    return values[first], values[first + 1], values[first + 2]


@kernel()
def _rotate(turn: Quaternion, vector: Triple) -> Triple:
    twist = _cross(turn[1:], vector)
    return _plus(_plus(vector, twist, 2 * turn[0]), _cross(turn[1:], twist), 2.0)


@kernel()
def _compose(a: Quaternion, b: Quaternion) -> Quaternion:
    x, y, z = _plus(_plus(_cross(a[1:], b[1:]), b[1:], a[0]), a[1:], b[0])
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3], x, y, z


@kernel()
def _place(chain: Floats, pose: Floats, placed: Floats) -> Quaternion:
    """Fill `placed` with each link's origin, axis and centre of mass in the base frame. Returns the last one's turn."""
    origin, turn = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0)
    for joint, link in enumerate(chain):
        origin = _plus(origin, _rotate(turn, _triple(link, _POSITION)), 1.0)
        axis, sine = _triple(link, _AXIS), np.sin(pose[joint] / 2)
        turn = _compose(turn, (link[_ORIENTATION], *_triple(link, _ORIENTATION + 1)))
        turn = _compose(turn, (np.cos(pose[joint] / 2), sine * axis[0], sine * axis[1], sine * axis[2]))
        center = _plus(origin, _rotate(turn, _triple(link, _CENTER)), 1.0)
        for column, value in enumerate(origin + _rotate(turn, axis) + center):
            placed[joint, column] = value
    return turn


@kernel(reads(2), reads(1), reads(2), writes(2), writes(3))
def _tool(chain: Floats, offset: Floats, poses: Floats, points: Floats, jacobians: Floats) -> None:
    placed = np.empty((len(chain), 9))
    for row, pose in enumerate(poses):
        turn = _place(chain, pose, placed)
        point = _plus(_triple(placed[-1], _POSITION), _rotate(turn, _triple(offset, 0)), 1.0)
        points[row, 0], points[row, 1], points[row, 2] = point
        for joint, link in enumerate(placed):
            swing = _cross(_triple(link, _AXIS), _plus(point, _triple(link, _POSITION), -1.0))
            jacobians[row, 0, joint], jacobians[row, 1, joint], jacobians[row, 2, joint] = swing


@kernel(reads(2), reads(2), writes(2))
def _gravity(chain: Floats, poses: Floats, torques: Floats) -> None:
    placed = np.empty((len(chain), 9))
    for row, pose in enumerate(poses):
        _place(chain, pose, placed)
        mass, moment = 0.0, (0.0, 0.0, 0.0)
        for joint in range(len(chain) - 1, -1, -1):
            link = placed[joint]
            mass += chain[joint, _MASS]
            moment = _plus(moment, _triple(link, _CENTER), chain[joint, _MASS])
            lever = _plus(moment, _triple(link, _POSITION), -mass)
            torques[row, joint] = GRAVITY * _cross(_triple(link, _AXIS), lever)[2]


@kernel(reads(3), reads(2), float64, writes(2))
def _least_squares(jacobians: Floats, errors: Floats, damping: float, steps: Floats) -> None:
    normal = np.empty(9)
    for row, jacobian in enumerate(jacobians):
        for i in range(3):
            for j in range(3):
                normal[3 * i + j] = damping**2 if i == j else 0.0
                for joint in range(jacobian.shape[1]):
                    normal[3 * i + j] += jacobian[i, joint] * jacobian[j, joint]
        # Cramer's rule, on a symmetric 3 x 3 matrix.
        a, b, c = _triple(normal, 0), _triple(normal, 3), _triple(normal, 6)
        bc, error = _cross(b, c), errors[row]
        force = _plus(_plus(_plus((0.0, 0.0, 0.0), bc, error[0]), _cross(c, a), error[1]), _cross(a, b), error[2])
        determinant = a[0] * bc[0] + a[1] * bc[1] + a[2] * bc[2]
        for joint in range(jacobian.shape[1]):
            x, y, z = _triple(jacobian[:, joint], 0)
            steps[row, joint] = (x * force[0] + y * force[1] + z * force[2]) / determinant


def joint_step(jacobian: Floats, error: Floats, damping: float) -> Floats:
    """Δq = Jᵀ(JJᵀ + λ²I)⁻¹e: the damped least-squares joint motion that moves the tool by `error`.

    Shapes: (arms, 3, joints) and (arms, 3) give (arms, joints).
    """
    if error.shape != jacobian.shape[:2] or error.shape[1] != 3:
        raise ValueError(f"Expected errors of shape ({len(jacobian)}, 3), got {error.shape}.")
    steps = np.empty((len(error), jacobian.shape[2]))
    _least_squares(jacobian, error, damping, steps)
    return steps


class Kinematics:
    """Poses have shape (..., joints), in rad."""

    def __init__(self, arm: Arm) -> None:
        axis, orientation = (
            column / np.linalg.norm(column, axis=1, keepdims=True)
            for column in (arm.column("link.axis"), arm.column("link.orientation"))
        )
        self._chain = np.column_stack(
            [arm.column("link.position"), axis, arm.column("link.center_of_mass"), orientation, arm.column("link.mass")]
        )
        self._offset = np.array(arm.tool)

    def tool(self, pose: Floats) -> Floats:
        """The tool point in the base frame: (..., 3), m."""
        return self.tool_and_jacobian(pose)[0]

    def tool_and_jacobian(self, pose: Floats) -> tuple[Floats, Floats]:
        """The tool point, and its derivative by the pose: (..., 3) and (..., 3, joints)."""
        poses = self._rows(pose)
        points, jacobians = np.empty((*pose.shape[:-1], 3)), np.empty((*pose.shape[:-1], 3, len(self._chain)))
        _tool(self._chain, self._offset, poses, points.reshape(-1, 3), jacobians.reshape(-1, 3, len(self._chain)))
        return points, jacobians

    def gravity(self, pose: Floats) -> Floats:
        """The torque that holds each joint against gravity: (..., joints), N·m."""
        poses = self._rows(pose)
        torques = np.empty(poses.shape)
        _gravity(self._chain, poses, torques)
        return torques.reshape(pose.shape)

    def _rows(self, pose: Floats) -> Floats:
        if pose.shape[-1] != len(self._chain):
            raise ValueError(f"Expected poses of {len(self._chain)} joints, got shape {pose.shape}.")
        return pose.reshape(-1, len(self._chain))
