"""What each observation term means.

A new term is a `Kind` and its form in `terms.py`, and a branch here, which works on lanes: an arm in each.
"""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from robopg.arm.kinematics import FRAME_SIZE, fill_jacobian, fill_joint_step, place, turn_of
from robopg.arm.vectors import ZERO, Triple, plus, put, rotate, triple
from robopg.arrays import Floats, Integers, Singles
from robopg.control.envelope import Bounds
from robopg.control.nearness import fill_repulsion, share_left
from robopg.control.state import Layout, PackedStates, command_of, measurement_of
from robopg.control.terms import Kind, Term
from robopg.control.twist import turn_to
from robopg.kernels import inner, kernel, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, gather, scatter

# Part of the policy file's format: a stored policy was trained on these numbers.
_SOFT_DISTANCE = 0.03
_SOFT_ANGLE = 0.1
_DAMPING = 0.05
_NEAR = 0.05
_SHORTEST_TIME = 0.02


@inner
def _fill_own_term(kind: int, state: Floats, frames: Floats, tool: Triple, jacobian: Floats, values: Floats) -> None:
    """Those of the arm alone."""
    position, velocity, _ = measurement_of(state, len(frames))
    command_position, command_velocity, command_acceleration = command_of(state, len(frames))
    if kind == Kind.joint_position:
        _copy(position, values)
    elif kind == Kind.joint_velocity:
        _copy(velocity, values)
    elif kind == Kind.command_velocity:
        _copy(command_velocity, values)
    elif kind == Kind.command_acceleration:
        _copy(command_acceleration, values)
    elif kind == Kind.command_lead:
        for joint in range(len(values)):
            values[joint] = command_position[joint] - position[joint]
    elif kind == Kind.tool_position:
        put(values, 0, tool)
    elif kind == Kind.tool_velocity:
        for axis in range(3):
            values[axis] = 0.0
            for joint in range(len(frames)):
                values[axis] += jacobian[axis, joint] * velocity[joint]
    elif kind == Kind.tool_orientation:
        put(values, 0, rotate(turn_of(frames[-1]), (1.0, 0.0, 0.0)))
        put(values, 3, rotate(turn_of(frames[-1]), (0.0, 0.0, 1.0)))


@inner
def _fill_input_term(
    kind: int,
    given: Floats,
    bounds: Bounds,
    state: Floats,
    frames: Floats,
    tool: Triple,
    jacobian: Floats,
    values: Floats,
) -> None:
    """Those of one input. `given` is its values, and then its age."""
    if kind == Kind.input:
        _copy(given, values)
    elif kind == Kind.age:
        values[0] = given[-1]
    elif kind == Kind.tool_error:
        put(values, 0, plus(triple(given, 0), tool, -1.0))
    elif kind == Kind.tool_direction:
        put(values, 0, plus(triple(given, 0), tool, -1.0))
        _soften(values, _SOFT_DISTANCE)
    elif kind == Kind.turn_direction:
        put(values, 0, turn_to((given[3], given[4], given[5], given[6]), frames))
        _soften(values, _SOFT_ANGLE)
    elif kind == Kind.joint_direction:
        command = command_of(state, len(frames))[0]
        _joint_direction(bounds, command, jacobian, plus(triple(given, 0), tool, -1.0), values)
    elif kind == Kind.posture_direction:
        for joint in range(len(values)):
            values[joint] = given[joint] - state[joint]
        _soften(values, _SOFT_ANGLE)


@inner
def _fill_pair_term(kind: int, given: Floats, other: Floats, jacobian: Floats, values: Floats) -> None:
    """Those of two points."""
    difference = plus(triple(given, 0), triple(other, 0), -1.0)
    velocity = plus(ZERO, difference, 1 / max(other[-1] - given[-1], _SHORTEST_TIME))
    if kind == Kind.difference:
        put(values, 0, difference)
    elif kind == Kind.direction:
        put(values, 0, difference)
        _soften(values, _SOFT_DISTANCE)
    elif kind == Kind.velocity:
        put(values, 0, velocity)
    elif kind == Kind.joint_flow:
        fill_joint_step(jacobian, velocity, _DAMPING, values)


@inner
def _copy(source: Floats, values: Floats) -> None:
    for index in range(len(values)):
        values[index] = source[index]


@inner
def _soften(vector: Floats, softness: float) -> None:
    """A direction from afar and a magnified vector up close, so that one input resolves metres and millimetres."""
    squares = 0.0
    for index in range(len(vector)):
        squares += vector[index] * vector[index]
    for index in range(len(vector)):
        vector[index] /= math.sqrt(squares) + softness


@inner
def _joint_direction(bounds: Bounds, pose: Floats, jacobian: Floats, error: Triple, step: Floats) -> None:
    """The joint motion that takes the tool to a point, with the spare joints moving away from whatever the arm is near.

    A joint that nears the end of its range takes less and less part.
    """
    joints, limits = len(pose), bounds.limits
    frames, faded = stack_like(pose, joints, FRAME_SIZE), stack_like(pose, 3, joints)
    away, shares = stack_like(pose, joints), stack_like(pose, joints)
    place(bounds.margins.chain, pose, frames)
    fill_repulsion(bounds.margins.shapes, frames, _NEAR, away)
    _step_from(away, jacobian, error, step)
    for joint in range(joints):
        shares[joint] = share_left(limits[joint], pose[joint], step[joint])
        away[joint] *= shares[joint]
        for axis in range(3):
            faded[axis, joint] = jacobian[axis, joint] * shares[joint]
    _step_from(away, faded, error, step)
    for joint in range(joints):
        step[joint] *= shares[joint]
    _soften(step, _SOFT_ANGLE)


@inner
def _step_from(away: Floats, jacobian: Floats, error: Triple, step: Floats) -> None:
    """`away`, and then what it takes to move the tool by `error` all the same."""
    for joint in range(len(away)):
        error = plus(error, (jacobian[0, joint], jacobian[1, joint], jacobian[2, joint]), -away[joint])
    fill_joint_step(jacobian, error, _DAMPING, step)
    for joint in range(len(away)):
        step[joint] += away[joint]


@kernel
def observe(
    terms: Annotated[Integers, "terms 6"],
    bounds: Bounds,
    states: PackedStates,
    observations: Annotated[Singles, "arms features"],
) -> None:
    """The terms side by side. `terms` is from `term_table`."""
    joints, margins = len(bounds.limits), bounds.margins
    state_parts, value_parts = stack(states.shape[1], LANES), stack(states.shape[1], LANES)
    state, values = as_lanes(state_parts), as_lanes(value_parts)
    frames, jacobian = stack_like(state, joints, FRAME_SIZE), stack_like(state, 3, joints)
    for first in range(0, len(states), LANES):
        gather(states, first, state_parts)
        place(margins.chain, measurement_of(state, joints)[0], frames)
        tool, column = fill_jacobian(frames, triple(margins.shapes.capsules[-1], 0), jacobian), 0
        for term in range(len(terms)):
            kind, size = terms[term, 0], terms[term, 1]
            given, other = state[terms[term, 2] : terms[term, 3]], state[terms[term, 4] : terms[term, 5]]
            if len(other):
                _fill_pair_term(kind, given, other, jacobian, values[:size])
            elif len(given):
                _fill_input_term(kind, given, bounds, state, frames, tool, jacobian, values[:size])
            else:
                _fill_own_term(kind, state, frames, tool, jacobian, values[:size])
            scatter(value_parts[:size], first, observations[:, column:])
            column += size


def term_table(terms: Sequence[Term], layout: Layout) -> Integers:
    """A row for each term: its kind, its size, and where in a packed state each of its two inputs starts and ends."""
    spans = {"": (0, 0)} | {name: (where.start, where.stop + 1) for name, where in layout.values.items() if name}
    return np.array([(Kind[term.kind], term.size, *spans[term.input], *spans[term.other]) for term in terms], np.int64)
