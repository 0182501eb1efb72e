"""How a policy meets its arm: what it sees, what its actions mean, and when they act. This travels with the policy."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.observation import Term
from robopg.settings import Settings


class PointInput(Settings):
    """A named point that the caller supplies."""

    frame: Literal["base"] = "base"
    unit: Literal["m"] = "m"
    max_age: PositiveFloat | None = None
    """Older than this it is refused, s. None: it holds until it is replaced."""


class JointSpeedChannel(Settings):
    """One action for each joint: speed = scale · a·|a|, with a clipped to [−1, 1].

    The curve spends half of the action's range on the slowest quarter of the speeds, which coming to rest needs.
    """

    kind: Literal["joint_speed"] = "joint_speed"
    curve: Literal["signed_square"] = "signed_square"
    scale: tuple[PositiveFloat, ...]
    """rad/s."""

    def action_for(self, speed: Floats) -> Floats:
        """The action that asks for a speed, or for as much of it as any can."""
        return np.sign(speed) * np.sqrt(np.minimum(np.abs(speed) / self.scale, 1))


class Timing(Settings):
    """In bus ticks."""

    period: Annotated[int, Field(ge=2, le=200)]
    """From one decision to the next."""
    delay: Annotated[int, Field(ge=2)]
    """From a measurement to its action's first command. Reading takes one tick; the rest is the policy's to use."""

    @model_validator(mode="after")
    def _one_at_a_time(self) -> Self:
        if self.delay > self.period:
            raise ValueError("delay cannot be longer than period.")
        return self


class ControlSpec(Settings):
    arm: Arm
    inputs: Annotated[dict[str, PointInput], Field(max_length=1000)]
    observation: Annotated[tuple[Term, ...], Field(min_length=1)]
    action: JointSpeedChannel
    timing: Timing

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for term in self.observation:
            if term != Term.of(term.kind, self.arm, term.input):
                raise ValueError(f"{term.kind} cannot have size {term.size} and unit {term.unit!r} on this arm.")
            if term.input and term.input not in self.inputs:
                raise ValueError(f"{term.kind} uses the input {term.input!r}, which is not declared.")
        if len(self.action.scale) != len(self.arm.joints):
            raise ValueError("action.scale needs one value for each joint.")
        return self

    @property
    def observation_size(self) -> int:
        return sum(term.size for term in self.observation)

    @property
    def period(self) -> float:
        """From one decision to the next, s."""
        return self.timing.period * self.arm.tick
