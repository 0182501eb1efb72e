"""An observation is declared as a list of terms. This file names them; `observation.py` works them out."""

import re
from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple, Self

from pydantic import PositiveInt, model_validator

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.settings import Settings, suggestion, unstored

POINT, POSE = 3, 7
"""Sizes: x y z, and then a quaternion w x y z."""


class Kind(IntEnum):
    joint_position = auto()
    joint_velocity = auto()
    command_velocity = auto()
    command_acceleration = auto()
    command_lead = auto()
    tool_position = auto()
    tool_velocity = auto()
    tool_orientation = auto()
    tool_error = auto()
    tool_direction = auto()
    turn_direction = auto()
    joint_direction = auto()
    joint_flow = auto()
    posture_direction = auto()
    input = auto()
    age = auto()
    difference = auto()
    direction = auto()
    velocity = auto()


_JOINTS, _ANY = -1, -2


class _Form(NamedTuple):
    unit: str
    size: int = _JOINTS
    """`_ANY`: that of its input."""
    inputs: tuple[int, ...] = ()
    """The size of each. A pose will do for a point."""


_FORMS = {
    Kind.joint_position: _Form("rad"),
    Kind.joint_velocity: _Form("rad/s"),
    Kind.command_velocity: _Form("rad/s"),
    Kind.command_acceleration: _Form("rad/s^2"),
    Kind.command_lead: _Form("rad"),
    Kind.tool_position: _Form("m", 3),
    Kind.tool_velocity: _Form("m/s", 3),
    Kind.tool_orientation: _Form("1", 6),
    Kind.tool_error: _Form("m", 3, (POINT,)),
    Kind.tool_direction: _Form("1", 3, (POINT,)),
    Kind.turn_direction: _Form("1", 3, (POSE,)),
    Kind.joint_direction: _Form("1", _JOINTS, (POINT,)),
    Kind.joint_flow: _Form("rad/s", _JOINTS, (POINT, POINT)),
    Kind.posture_direction: _Form("1", _JOINTS, (_JOINTS,)),
    Kind.input: _Form("as given", _ANY, (_ANY,)),
    Kind.age: _Form("s", 1, (_ANY,)),
    Kind.difference: _Form("m", 3, (POINT, POINT)),
    Kind.direction: _Form("1", 3, (POINT, POINT)),
    Kind.velocity: _Form("m/s", 3, (POINT, POINT)),
}


def _form(kind: str, inputs: int) -> _Form:
    if kind not in Kind.__members__:
        known = Kind.__members__
        raise ValueError(f"{kind!r} is not an observation term; there are {', '.join(known)}.{suggestion(kind, known)}")
    if (needed := len(_FORMS[Kind[kind]].inputs)) != inputs:
        raise ValueError(f"{kind} {('takes no input', 'needs an input', 'needs two inputs')[needed]}.")
    return _FORMS[Kind[kind]]


def parts_of(text: str) -> list[str]:
    """The kind and the inputs of a term as it is written: `tool_error(goal)`."""
    if not (found := re.fullmatch(r"\s*(\w+)\s*(?:\(([^()]*)\)\s*)?", text)):
        raise InputError(f"A term is written as joint_position or tool_error(goal), not {text!r:.80}.")
    parts = [found[1].lower(), *(found[2] or "").replace(",", " ").split()]
    try:
        _form(parts[0], len(parts) - 1)
    except ValueError as error:
        raise InputError(str(error)) from None
    return parts


class Term(Settings):
    kind: str
    input: str = ""
    other: str = unstored("")
    """The named inputs that the term is about."""
    size: PositiveInt
    unit: str

    @classmethod
    def of(cls, kind: str, arm: Arm, input: str = "", other: str = "", sizes: Mapping[str, int] | None = None) -> Self:
        """`sizes` are the inputs'. Without them, each is a point."""
        names, joints = [name for name in (input, other) if name], len(arm.joints)
        form, sizes = _form(kind, len(names)), dict.fromkeys(names, POINT) if sizes is None else sizes
        for name, needed in zip(names, form.inputs, strict=True):
            if name not in sizes:
                raise ValueError(f"{kind} uses the input {name!r}, which is not declared.{suggestion(name, sizes)}")
            fitting = {_ANY: (sizes[name],), _JOINTS: (joints,), POINT: (POINT, POSE)}.get(needed, (needed,))
            if sizes[name] not in fitting:
                raise ValueError(f"{kind} needs an input of {fitting[0]} values, and {name!r} has {sizes[name]}.")
        size = sizes[input] if form.size == _ANY else joints if form.size == _JOINTS else form.size
        return cls(kind=kind, input=input, other=other, size=size, unit=form.unit)

    @property
    def points(self) -> list[str]:
        """The inputs that it takes for points or poses."""
        names = (self.input, self.other)
        return [name for name, size in zip(names, _FORMS[Kind[self.kind]].inputs, strict=False) if size > 0]

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.other and not self.input:
            raise ValueError(f"{self.kind} has `other` but no `input`.")
        _form(self.kind, bool(self.input) + bool(self.other))
        return self
