"""The shapes in an arm file: the arm's own, and those of the room around it. Lengths are in metres."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from robopg.arrays import Bools, Floats
from robopg.settings import Settings, unstored

Vector = tuple[float, float, float]
BASE, FLOOR = "base", "floor"
MOST_CAPSULES = 8

FalseIsNone = BeforeValidator(lambda value: None if value is False else value)


class Box(Settings):
    """Two opposite corners in the arm's base frame."""

    low: Vector
    high: Vector

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("low must be below high in x, y and z.")
        return self

    def contains(self, points: Floats) -> Bools:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=-1))


class Capsule(Settings):
    """All points within `radius` of a line, in the frame of the link that it covers."""

    start: Vector
    end: Vector
    radius: PositiveFloat


Capsules = Annotated[tuple[Capsule, ...], Field(max_length=MOST_CAPSULES)]


class Workspace(Settings):
    """Where the arm may go. In a file that extends another, `false` takes away the box, the floor or a keep-out."""

    box: Annotated[Box | None, FalseIsNone] = None
    """The tool point stays inside."""
    floor: Annotated[float | None, FalseIsNone] = None
    """Every link stays above this height."""
    keep_out: Annotated[dict[str, Box], Field(max_length=64)] = Field(default_factory=dict)
    """Every link stays out of these."""
    base: Capsules = ()
    """The arm's own fixed part."""
    ignore: tuple[tuple[str, str], ...] = ()
    """Pairs that are not checked, since they are close by design: a joint's name for its link, `base`, `floor`, or
    a keep-out's name. Neighbouring links are never checked."""
    clearance: PositiveFloat = 0.03
    """How far commands stay from all of that. It must cover the tracking error."""
    self_clearance: PositiveFloat | None = unstored(None)
    """How far the links stay from each other and from the base, if not `clearance`. A folded arm sags less."""
    tool_speed: PositiveFloat = 1.0
    """Fastest commanded motion of the tool point, m/s."""

    @field_validator("keep_out", mode="before")
    @classmethod
    def _without_removed(cls, boxes: object) -> object:
        return {name: box for name, box in boxes.items() if box is not False} if isinstance(boxes, dict) else boxes

    @property
    def between_links(self) -> float:
        return self.self_clearance or self.clearance

    def checks(self, first: str, second: str) -> bool:
        return (first, second) not in self.ignore and (second, first) not in self.ignore
