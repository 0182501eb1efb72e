"""Observations are declared as a list of terms; this file is what each term means."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics, joint_step
from robopg.arrays import Floats, Singles
from robopg.control.envelope import Envelope
from robopg.control.state import ArmState
from robopg.settings import Settings

# Part of the policy file's format: a stored policy was trained on these numbers.
_SOFT_DISTANCE = 0.03
_SOFT_ANGLE = 0.1
_DAMPING = 0.05
_NEAR_THE_END = 0.15
_NEAR = 0.05
_REPULSION = 1.0


class _Known(NamedTuple):
    state: ArmState
    tool: Floats
    jacobian: Floats
    envelope: Envelope


def _softened(vector: Floats, softness: float) -> Floats:
    """A direction from afar and a magnified vector up close, so that one input resolves metres and millimetres."""
    return vector / (np.sqrt((vector * vector).sum(axis=1, keepdims=True)) + softness)


def _error(known: _Known, name: str) -> Floats:
    return known.state.inputs[name].value - known.tool


def _joint_direction(known: _Known, name: str) -> Floats:
    """The joint motion that takes the tool to a point, with the spare joints moving away from whatever the arm is near.

    A joint that nears the end of its range takes less and less part.
    """
    error, envelope, pose = _error(known, name), known.envelope, known.state.command.position
    away = _REPULSION * envelope.repulsion(pose, _NEAR)

    def step(jacobian: Floats, away: Floats) -> Floats:
        return away + joint_step(jacobian, error - (jacobian @ away[..., None])[..., 0], _DAMPING)

    left = np.where(step(known.jacobian, away) > 0, envelope.highest - pose, pose - envelope.lowest)
    share = np.minimum(np.maximum(left, 0) / _NEAR_THE_END, 1)
    return _softened(share * step(known.jacobian * share[:, None], share * away), _SOFT_ANGLE)


class _Kind(NamedTuple):
    unit: str
    size: int | None
    """None: one for each joint."""
    compute: Callable[[_Known, str], Floats]
    needs_input: bool = False


_KINDS = {
    "joint_position": _Kind("rad", None, lambda known, _: known.state.position),
    "joint_velocity": _Kind("rad/s", None, lambda known, _: known.state.velocity),
    "command_velocity": _Kind("rad/s", None, lambda known, _: known.state.command.velocity),
    "command_acceleration": _Kind("rad/s^2", None, lambda known, _: known.state.command.acceleration),
    "command_lead": _Kind("rad", None, lambda known, _: known.state.command.position - known.state.position),
    "tool_position": _Kind("m", 3, lambda known, _: known.tool),
    "tool_error": _Kind("m", 3, _error, needs_input=True),
    "tool_direction": _Kind("1", 3, lambda known, name: _softened(_error(known, name), _SOFT_DISTANCE), True),
    "joint_direction": _Kind("1", None, _joint_direction, needs_input=True),
}


class Term(Settings):
    kind: str
    input: str = ""
    """The named point that the term is about, if it is about one."""
    size: PositiveInt
    unit: str

    @classmethod
    def of(cls, kind: str, arm: Arm, input: str = "") -> Self:
        return cls(kind=kind, input=input, size=_KINDS[kind].size or len(arm.joints), unit=_KINDS[kind].unit)

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.kind not in _KINDS:
            raise ValueError(f"{self.kind!r} is not an observation term; there are {', '.join(_KINDS)}.")
        if _KINDS[self.kind].needs_input != bool(self.input):
            raise ValueError(f"{self.kind} {'takes no' if self.input else 'needs an'} input.")
        return self


def observe(terms: Sequence[Term], kinematics: Kinematics, envelope: Envelope, state: ArmState) -> Singles:
    """The terms side by side: (arms, total size)."""
    known = _Known(state, *kinematics.tool_and_jacobian(state.position), envelope)
    return np.concatenate([_KINDS[term.kind].compute(known, term.input) for term in terms], axis=1, dtype=np.float32)
