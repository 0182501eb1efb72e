"""How a policy meets its arm: what it sees, what its actions mean, and when they act. This travels with the policy."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from robopg.arm import Arm
from robopg.control.channels import Channel, ToolSpeedChannel
from robopg.control.state import Layout
from robopg.control.terms import POINT, Term, parts_of
from robopg.errors import InputError
from robopg.settings import Settings, unstored

GOAL, PART, POSTURE, GRIPPER, ACTION = "goal", "part", "posture", "gripper", "action"
"""Inputs with a meaning. A driver works out the posture from the goal, and measures the gripper's opening."""
POLICY_RATE = 50
_LONGEST_MEMORY = 64
_MOST_VALUES = 4096
"""Of all inputs together. Kernels keep a state on the stack."""


class NamedInput(Settings):
    """Something that the joints cannot tell. Points and poses are in the base frame, and in metres."""

    frame: Literal["base"] = "base"
    unit: Literal["m"] = "m"
    max_age: PositiveFloat | None = None
    """Older than this it makes the arm hold, s. None: it stands until it is replaced."""
    size: Annotated[int, Field(ge=1, le=256)] = unstored(POINT)


class Timing(Settings):
    """In bus ticks."""

    period: Annotated[int, Field(ge=2, le=200)]
    """From one decision to the next."""
    delay: Annotated[int, Field(ge=2)]
    """From a measurement to its action's first command. Reading takes one tick; the rest is the policy's to use."""

    @classmethod
    def at(cls, rate: float, arm: Arm) -> Self:
        """So many decisions a second, or the next more that fit the bus. Few decisions are no reason to act late."""
        period, usual = (max(2, int(arm.rate // each)) for each in (rate, POLICY_RATE))
        return cls.parse({"period": period, "delay": min(period, usual)}, f"A rate of {rate:g} Hz")

    @model_validator(mode="after")
    def _one_at_a_time(self) -> Self:
        if self.delay > self.period:
            raise ValueError("delay cannot be longer than period.")
        return self


def recalled(name: str) -> tuple[str, int]:
    """`goal@3` is the goal as it was three decisions ago. A plain name is none ago."""
    source, at, ago = name.partition("@")
    if at and not (ago.isdecimal() and len(ago) < 9 and 1 <= int(ago) <= _LONGEST_MEMORY):
        raise ValueError(f"in {name!r}, @ is followed by a number of decisions from 1 to {_LONGEST_MEMORY}.")
    return source, int(ago or 0)


class ControlSpec(Settings):
    arm: Arm
    inputs: Annotated[dict[str, NamedInput], Field(max_length=1000)]
    observation: Annotated[tuple[Term, ...], Field(min_length=1)]
    action: Channel
    gripper: Literal["closed", "action"] | None = unstored(None)
    """With `action`, one more action is the opening: closed up to 0, and open at 1. None leaves it alone."""
    timing: Timing

    @classmethod
    def declared(
        cls,
        arm: Arm,
        observation: Sequence[str],
        inputs: Mapping[str, NamedInput],
        action: Channel,
        timing: Timing,
        gripper: str | None = None,
        source: object = "The task",
    ) -> Self:
        """From terms as they are written. The inputs that a driver supplies by itself need no declaring."""
        try:
            terms, declared = [parts_of(text) for text in observation], dict(inputs)
            known = _own_sizes(arm, len(action.scale) + (gripper == "action"))
            known |= {name: each.size for name, each in inputs.items()}
            for name in (name for parts in terms for name in parts[1:] if name not in inputs):
                if (origin := recalled(name)[0]) in known:
                    declared[name] = NamedInput(size=known[origin])
                    if origin in (POSTURE, GRIPPER):
                        declared[origin] = declared[name]
            sizes = {name: each.size for name, each in declared.items()}
            made = [
                Term.of(kind, arm, first, second, sizes) for kind, first, second, *_ in ([*it, "", ""] for it in terms)
            ]
        except (ValueError, InputError) as error:
            raise InputError(f"{source}: {error}") from error
        values = {"arm": arm, "inputs": declared, "observation": made, "action": action, "timing": timing}
        return cls.parse(values | {"gripper": gripper}, source)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        sizes, own = self.layout.sizes, _own_sizes(self.arm, self.action_size)
        if (total := sum(sizes.values())) > _MOST_VALUES:
            raise ValueError(f"the inputs have {total:,} values in all, and may have {_MOST_VALUES:,}.")
        for term in self.observation:
            if term != Term.of(term.kind, self.arm, term.input, term.other, sizes):
                raise ValueError(f"{term.kind} cannot have size {term.size} and unit {term.unit!r} on this arm.")
        for name, size in sizes.items():
            source, ago = recalled(name)
            if source in (POSTURE, GRIPPER) and source not in sizes:
                raise ValueError(f"the input {name!r} needs the input {source!r}.")
            if not ago and source in own.keys() - {POSTURE, GRIPPER}:
                raise ValueError(f"{name} is an input only as it was before, such as {name}@1.")
            if size != (needed := (sizes | own).get(source)):
                raise ValueError(f"the input {name!r} has {size} values, and {source} has {needed or 'none'}.")
        if not isinstance(self.action, ToolSpeedChannel) and len(self.action.scale) != len(self.arm.joints):
            raise ValueError("action.scale needs one value for each joint.")
        if self.arm.gripper is None and (self.gripper or GRIPPER in sizes):
            raise ValueError(f"it uses a gripper, and {self.arm.name} has none.")
        return self

    @property
    def observation_size(self) -> int:
        return sum(term.size for term in self.observation)

    @property
    def action_size(self) -> int:
        return len(self.action.scale) + (self.gripper == "action")

    @property
    def period(self) -> float:
        """From one decision to the next, s."""
        return self.timing.period * self.arm.tick

    @property
    def layout(self) -> Layout:
        return Layout(len(self.arm.joints), {name: each.size for name, each in self.inputs.items()})

    @property
    def fed(self) -> dict[str, NamedInput]:
        """The inputs that must come to a driver from outside, but for a goal that stands still."""
        return {
            name: each
            for name, each in self.inputs.items()
            if name not in (POSTURE, GRIPPER) and "@" not in name and (name != GOAL or each.max_age)
        }


def _own_sizes(arm: Arm, actions: int) -> dict[str, int]:
    return dict.fromkeys(("joint_position", "joint_velocity", POSTURE), len(arm.joints)) | {GRIPPER: 1, ACTION: actions}
