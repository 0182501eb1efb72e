"""The contract file: what a model takes and gives, in our terms."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, Strict, model_validator

from robopg.arm import Box, Placement
from robopg.settings import Settings

MOST_COLUMNS = 4096

_Number = Annotated[float, Strict(), Field(ge=-1e30, le=1e30)]
Numbers = Annotated[
    tuple[_Number, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    Field(min_length=1, max_length=MOST_COLUMNS),
]
"""One for all columns, or one for each."""
Range = Annotated[
    tuple[Numbers, Numbers], BeforeValidator(lambda value: [-value, value] if type(value) in (int, float) else value)
]
"""Low and high. A number c is from −c to c."""
_Names = Annotated[tuple[str, ...], Field(min_length=1)]


def _short_for(name: str) -> Any:
    return BeforeValidator(lambda value: {name: value} if isinstance(value, str) else value)


class Entry(Settings):
    """Some columns of the model's input: clip(function((term − offset) · scale))."""

    term: str | None = None
    constant: Numbers | None = None
    joints: _Names | None = None
    columns: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] | None = None
    """Which of the term's values, in what order: by the arm's names, or counted from 0."""
    offset: Numbers = (0.0,)
    scale: Numbers = (1.0,)
    function: Literal["sin", "cos"] | None = None
    clip: Range | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.term is None) == (self.constant is None) or (self.constant and len(self.model_fields_set) > 1):
            raise ValueError("give a term, or else a constant alone.")
        if self.joints and self.columns:
            raise ValueError("give joints or columns, not both.")
        return self


class Normaliser(Settings):
    """Between the environment and the model: clip((observation − mean) / √(variance + epsilon))."""

    mean: Numbers
    variance: Numbers
    epsilon: PositiveFloat = 1e-8
    clip: Range = ((-10.0,), (10.0,))

    @model_validator(mode="after")
    def _spread(self) -> Self:
        if min(self.variance) < 0:
            raise ValueError("a variance cannot be negative.")
        return self


class GripperAction(Settings):
    closed: float
    open: float
    """The environment's actions that close and open it."""
    column: int = -1


class Action(Settings):
    """The model's output is clipped, and then stretched, to give the environment's action a."""

    origin: Literal["zero", "command", "measured"]
    scale: Numbers
    offset: Numbers = (0.0,)
    """A joint heads for origin + offset + scale · a, rad."""
    joints: _Names | None = None
    """In the model's order. The others stay at home."""
    clip: Range | None = None
    stretch: Range | None = None
    """From ±1 onto this."""
    gripper: GripperAction | None = None
    output: str | None = None
    """The model's output that is the action. By default, its first."""

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if 0 in self.scale or (self.gripper and self.gripper.open == self.gripper.closed):
            raise ValueError("no scale may be zero, and a gripper's open and closed must differ.")
        return self


class EnvJoint(Settings):
    """Our angle = offset + scale · the environment's."""

    name: str
    scale: float = 1.0
    offset: float = 0.0


class EnvNames(Settings):
    """Where the check finds the truth."""

    base: Placement = Placement()
    """The arm's base frame, in the environment's world."""
    joints: dict[str, Annotated[EnvJoint, _short_for("name")]] = Field(default_factory=dict)
    """By our names, and `gripper` for its opening."""
    points: dict[str, str] = Field(default_factory=dict)
    """For `tool`, `goal` and other inputs: a site, a body, a geom, or an attribute of the environment."""


class ContractFile(Settings):
    arm: str
    task: str = "reach"
    rate: Annotated[float, Field(ge=0.1, le=1000)]
    """Decisions a second."""
    goal_box: Box
    duration: float | None = None
    tolerance: float | None = None
    """In place of the task's."""
    observation: Annotated[tuple[Annotated[Entry, _short_for("term")], ...], Field(min_length=1, max_length=256)]
    normaliser: Normaliser | None = None
    action: Action
    env: EnvNames = EnvNames()
