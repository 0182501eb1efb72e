"""How the simulated arms differ from their arm file."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from robopg.settings import Settings


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("a range is [lowest, highest].")
    return pair


Factor = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)]
Seconds = Annotated[float, Field(ge=-1, le=1)]
Kilograms = Annotated[float, Field(ge=-1000, le=1000)]


class Randomisation(Settings):
    """Ranges that are drawn from evenly, anew for each episode."""

    mass: Factor = (0.85, 1.15)
    """Times each link's mass and inertia."""
    friction: Factor = (0.5, 2.0)
    """Times each joint's dry friction."""
    damping: Factor = (0.7, 1.5)
    """Times each joint's viscous friction."""
    gains: Factor = (0.8, 1.2)
    """Times each joint's kp, and apart from that its kd."""
    kd: Factor = (1.0, 1.0)
    """Times each joint's kd again."""
    creep: Factor = (1.0, 1.0)
    """Times the arm's `creep`, and drawn evenly on a log scale."""
    bias: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    """The most that is added to or taken from each servo's `bias`, rad."""
    delay: Annotated[tuple[Seconds, Seconds], AfterValidator(_ordered)] = (0.0, 0.015)
    """Added to the arm's `delay`, s. The sum is drawn in whole ticks, and never below zero."""
    payload: Annotated[tuple[Kilograms, Kilograms], AfterValidator(_ordered)] = (0.0, 0.0)
    """Added to the arm's `payload`, kg. The sum is never below zero."""
    noise: NonNegativeFloat = 1.0
    """Times the arm file's encoder noise."""
