"""How the simulated arms differ from their arm file."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from robopg.settings import Settings, unstored


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("a range is [lowest, highest].")
    return pair


Factor = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)]
Seconds = Annotated[float, Field(ge=-1, le=1)]
Kilograms = Annotated[float, Field(ge=-1000, le=1000)]
Rate = Annotated[float, Field(ge=1, le=2000)]
Small = Annotated[float, Field(ge=0, le=1)]
Span = Annotated[tuple[Small, Small], AfterValidator(_ordered)]


class Camera(Settings):
    """How an input such as the part's position comes to a driver."""

    rate: Annotated[tuple[Rate, Rate], AfterValidator(_ordered)] = (15.0, 60.0)
    """Pictures a second."""
    delay: Span = (0.02, 0.11)
    """From a picture to its reading, s."""
    bias: Span = (0.0, 0.006)
    """How far off every reading is, m."""
    noise: Span = (0.0, 0.002)
    """Standard deviation along each axis, m."""
    hidden: Span = (0.0, 0.5)
    """For how long in every two seconds there is no picture, s."""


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
    backlash: Span = unstored((0.0, 0.0))
    """The play between each encoder and its link, rad."""
    offset: Small = unstored(0.0)
    """The most by which each encoder's zero is wrong, rad."""
    jitter: Small = unstored(0.0)
    """Each decision's commands are up to this much later still, s."""
    part_mass: Factor = unstored((0.5, 2.0))
    part_friction: Factor = unstored((0.7, 1.4))
    """Times the part's own."""
    camera: Camera = unstored(Camera())
