"""What the control step works on."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from robopg.arrays import Floats


class Command(NamedTuple):
    """The envelope's state. Each part is (arms, joints), or (arms, ticks, joints) for a path.

    Velocity and acceleration are backward differences over one bus tick, so limits on them are limits on the very
    positions that the bus gets.
    """

    position: Floats
    velocity: Floats
    acceleration: Floats

    @classmethod
    def at_rest(cls, position: Floats) -> Self:
        return cls(position.copy(), np.zeros_like(position), np.zeros_like(position))

    def end(self) -> "Command":
        """The last tick of a path."""
        return Command(self.position[:, -1], self.velocity[:, -1], self.acceleration[:, -1])


class Input(NamedTuple):
    """Something that the joints cannot tell, such as a goal."""

    value: Floats
    """(arms, size)."""
    age: Floats
    """(arms,), s."""


class ArmState(NamedTuple):
    """All that one decision needs."""

    position: Floats
    """Measured: (arms, joints), rad."""
    velocity: Floats
    """Measured: (arms, joints), rad/s."""
    age: Floats
    """Of the measurement: (arms,), s."""
    command: Command
    """As it will stand when this decision takes effect."""
    inputs: Mapping[str, Input]
