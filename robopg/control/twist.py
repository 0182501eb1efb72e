"""The tool's turning as well as its travel: a twist is three values of each, in the base frame.

Turning is weighed by `LEVER`, which makes it a length too.
"""

import math

from robopg.arm.kinematics import AXIS, fill_jacobian, turn_of
from robopg.arm.vectors import Quaternion, Triple, compose
from robopg.arrays import Floats
from robopg.kernels import inner, stack_like

LEVER = 0.15


@inner
def turn_to(goal: Quaternion, frames: Floats) -> Triple:
    """The shorter turn from the last placed link to `goal`: its axis times 2·sin(angle/2)."""
    w, x, y, z = turn_of(frames[-1])
    turn = compose(goal, (w, -x, -y, -z))
    twice = math.copysign(2.0, turn[0])
    return twice * turn[1], twice * turn[2], twice * turn[3]


@inner
def fill_twist_jacobian(frames: Floats, offset: Triple, jacobian: Floats) -> Triple:
    """As `fill_jacobian`, with six rows."""
    for joint in range(len(frames)):
        for axis in range(3):
            jacobian[3 + axis, joint] = LEVER * frames[joint, AXIS + axis]
    return fill_jacobian(frames, offset, jacobian)


@inner
def add_twist_step(jacobian: Floats, twist: Floats, damping: float, step: Floats) -> None:
    """Add Jᵀ(JJᵀ + λ²I)⁻¹(twist − J·step): what `step` still needs to give `twist`. By Cholesky's method."""
    lower, force = stack_like(jacobian, 6, 6), stack_like(jacobian, 6)
    for row in range(6):
        force[row] = twist[row]
        for joint in range(len(step)):
            force[row] -= jacobian[row, joint] * step[joint]
        for column in range(row + 1):
            total = damping * damping if row == column else 0.0
            for joint in range(len(step)):
                total += jacobian[row, joint] * jacobian[column, joint]
            for earlier in range(column):
                total -= lower[row, earlier] * lower[column, earlier]
            lower[row, column] = math.sqrt(total) if row == column else total / lower[column, column]
        for earlier in range(row):
            force[row] -= lower[row, earlier] * force[earlier]
        force[row] /= lower[row, row]
    for row in range(5, -1, -1):
        for later in range(row + 1, 6):
            force[row] -= lower[later, row] * force[later]
        force[row] /= lower[row, row]
        for joint in range(len(step)):
            step[joint] += jacobian[row, joint] * force[row]
