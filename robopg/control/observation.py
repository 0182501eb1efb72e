"""Observations are declared as a list of terms; this file is what each term means.

A new term is a `_Kind`, its `_Form`, and a branch in `_fill_term`, which works on lanes: an arm in each.
"""

import math
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from robopg.arm import Arm
from robopg.arm.kinematics import FRAME_SIZE, fill_jacobian, fill_joint_step, place
from robopg.arm.vectors import Triple, plus, put, triple
from robopg.arrays import Floats, Integers, Singles
from robopg.control.envelope import Bounds
from robopg.control.nearness import fill_repulsion
from robopg.control.profile import HIGHEST, LOWEST
from robopg.control.state import PackedStates, command_of, input_of, measurement_of
from robopg.kernels import inner, kernel, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, gather, scatter, where
from robopg.settings import Settings

# Part of the policy file's format: a stored policy was trained on these numbers.
_SOFT_DISTANCE = 0.03
_SOFT_ANGLE = 0.1
_DAMPING = 0.05
_NEAR_THE_END = 0.15
_NEAR = 0.05


class _Kind(IntEnum):
    joint_position = auto()
    joint_velocity = auto()
    command_velocity = auto()
    command_acceleration = auto()
    command_lead = auto()
    tool_position = auto()
    tool_error = auto()
    tool_direction = auto()
    joint_direction = auto()


class _Form(NamedTuple):
    unit: str
    size: int | None = None
    """None: one for each joint."""
    needs_input: bool = False


_FORMS = {
    _Kind.joint_position: _Form("rad"),
    _Kind.joint_velocity: _Form("rad/s"),
    _Kind.command_velocity: _Form("rad/s"),
    _Kind.command_acceleration: _Form("rad/s^2"),
    _Kind.command_lead: _Form("rad"),
    _Kind.tool_position: _Form("m", 3),
    _Kind.tool_error: _Form("m", 3, needs_input=True),
    _Kind.tool_direction: _Form("1", 3, needs_input=True),
    _Kind.joint_direction: _Form("1", needs_input=True),
}


@inner
def _fill_term(
    kind: int, point: Triple, bounds: Bounds, state: Floats, tool: Triple, jacobian: Floats, values: Floats
) -> None:
    """`point` is the term's input, if it has one."""
    position, velocity, _ = measurement_of(state, len(bounds.limits))
    command_position, command_velocity, command_acceleration = command_of(state, len(bounds.limits))
    if kind == _Kind.joint_position:
        _copy(position, values)
    elif kind == _Kind.joint_velocity:
        _copy(velocity, values)
    elif kind == _Kind.command_velocity:
        _copy(command_velocity, values)
    elif kind == _Kind.command_acceleration:
        _copy(command_acceleration, values)
    elif kind == _Kind.command_lead:
        for joint in range(len(values)):
            values[joint] = command_position[joint] - position[joint]
    elif kind == _Kind.tool_position:
        put(values, 0, tool)
    elif kind == _Kind.tool_error:
        put(values, 0, plus(point, tool, -1.0))
    elif kind == _Kind.tool_direction:
        put(values, 0, plus(point, tool, -1.0))
        _soften(values, _SOFT_DISTANCE)
    elif kind == _Kind.joint_direction:
        _joint_direction(bounds, command_position, jacobian, plus(point, tool, -1.0), values)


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
        left = where(step[joint] > 0, limits[joint, HIGHEST] - pose[joint], pose[joint] - limits[joint, LOWEST])
        shares[joint] = min(max(left, 0.0) / _NEAR_THE_END, 1.0)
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
    terms: Annotated[Integers, "terms 3"],
    bounds: Bounds,
    states: PackedStates,
    observations: Annotated[Singles, "arms features"],
) -> None:
    """The terms side by side. `terms` is from `term_table`."""
    joints, margins = len(bounds.limits), bounds.margins
    state_parts, value_parts = stack(states.shape[1], LANES), stack(joints + 3, LANES)
    state, values = as_lanes(state_parts), as_lanes(value_parts)
    frames, jacobian = stack_like(state, joints, FRAME_SIZE), stack_like(state, 3, joints)
    for first in range(0, len(states), LANES):
        gather(states, first, state_parts)
        place(margins.chain, measurement_of(state, joints)[0], frames)
        tool, column = fill_jacobian(frames, triple(margins.shapes.capsules[-1], 0), jacobian), 0
        for term in range(len(terms)):
            kind, size, named = terms[term, 0], terms[term, 1], terms[term, 2]
            point = input_of(state, joints, named)[0] if named >= 0 else tool
            _fill_term(kind, point, bounds, state, tool, jacobian, values[:size])
            scatter(value_parts[:size], first, observations[:, column:])
            column += size


class Term(Settings):
    kind: str
    input: str = ""
    """The named point that the term is about, if it is about one."""
    size: PositiveInt
    unit: str

    @classmethod
    def of(cls, kind: str, arm: Arm, input: str = "") -> Self:
        form = _FORMS[_Kind[kind]]
        return cls(kind=kind, input=input, size=form.size or len(arm.joints), unit=form.unit)

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.kind not in _Kind.__members__:
            raise ValueError(f"{self.kind!r} is not an observation term; there are {', '.join(_Kind.__members__)}.")
        if _FORMS[_Kind[self.kind]].needs_input != bool(self.input):
            raise ValueError(f"{self.kind} {'takes no' if self.input else 'needs an'} input.")
        return self


def term_table(terms: Sequence[Term], inputs: Sequence[str]) -> Integers:
    """A row for each term: its kind, its size, and which of `inputs` it is about, or −1."""
    return np.array([(_Kind[t.kind], t.size, inputs.index(t.input) if t.input else -1) for t in terms], np.int64)
