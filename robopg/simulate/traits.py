"""What tells one simulated copy of an arm from another."""

from typing import NamedTuple

import numpy as np

from robopg.arm import Arm, Randomisation
from robopg.arm.model import CREEP
from robopg.arrays import Floats


class Traits(NamedTuple):
    """Each is (arms, joints), but for the last three, which are (arms,). One row may stand for all arms."""

    mass: Floats
    """Times each link's mass and inertia."""
    armature: Floats
    damping: Floats
    friction: Floats
    kp: Floats
    kd: Floats
    """The gains that the servos deliver."""
    bias: Floats
    creep: Floats
    payload: Floats
    """All of it, kg."""
    lag: Floats
    """How long commands are held back, in ticks."""


def declared_traits(arm: Arm) -> Traits:
    """Just what the arm file says, with the mean of its two drivetrain estimates."""
    drivetrain = (arm.estimates(name).mean(axis=0) for name in ("armature", "damping", "friction"))
    # A real servo holds each command through its tick, and so trails by half of one. A step of the simulator does not.
    lag = arm.delay * arm.rate + 0.5
    parts = (
        np.ones(len(arm.joints)),
        *drivetrain,
        *arm.gains(),
        arm.column("response.bias"),
        arm.creep,
        arm.payload,
        lag,
    )
    return Traits(*(np.array([part]) for part in parts))


def drawn_traits(arm: Arm, ranges: Randomisation, count: int, rng: np.random.Generator) -> Traits:
    shape = count, len(arm.joints)

    def between_estimates(name: str) -> Floats:
        first, second = arm.estimates(name)
        return first + (second - first) * rng.uniform(0, 1, shape)

    # Part of a link's mass error is its own, and the rest the whole arm's: own errors alone would mostly cancel.
    own = rng.uniform(0, 1, (count, 1))
    mass = own * rng.uniform(*ranges.mass, shape) + (1 - own) * rng.uniform(*ranges.mass, (count, 1))
    armature = between_estimates("armature")
    damping = between_estimates("damping") * rng.uniform(*ranges.damping, shape)
    friction = between_estimates("friction") * rng.uniform(*ranges.friction, shape)
    kp, kd = (gain * rng.uniform(*ranges.gains, shape) for gain in arm.gains())
    shortest, longest = (max(0, round((arm.delay + more) * arm.rate)) for more in ranges.delay)
    lag = rng.integers(shortest, longest + 1, count).astype(float)
    # These draw nothing from `rng` unless they vary, so that an arm without them keeps its episodes.
    payload = _between(np.maximum(np.add(arm.payload, ranges.payload), 0), (count,), rng)
    creep = np.clip(arm.creep * np.exp(_between(np.log(ranges.creep), (count,), rng)), *CREEP)
    bias = arm.column("response.bias") + _between((-ranges.bias, ranges.bias), shape, rng)
    return Traits(
        mass, armature, damping, friction, kp, kd * _between(ranges.kd, shape, rng), bias, creep, payload, lag
    )


def _between(ends: tuple[float, float] | Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    low, high = ends
    return rng.uniform(low, high, shape) if low < high else np.full(shape, low)
