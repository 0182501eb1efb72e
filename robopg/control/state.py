"""What the control step works on."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple, Self

import numpy as np

from robopg.arm.vectors import Triple, triple
from robopg.arrays import Floats
from robopg.kernels import inner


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


PackedStates = Annotated[Floats, "arms packed"]
"""An `ArmState` as one row for each arm: measured position and velocity; the command's position, velocity and
acceleration; the measurement's age; then x, y, z and age of each input, in the order of their names."""


def packed_size(joints: int, inputs: int) -> int:
    return 5 * joints + 1 + 4 * inputs


@inner
def command_of(state: Floats, joints: int) -> tuple[Floats, Floats, Floats]:
    return state[2 * joints : 3 * joints], state[3 * joints : 4 * joints], state[4 * joints : 5 * joints]


@inner
def measurement_of(state: Floats, joints: int) -> tuple[Floats, Floats, float]:
    return state[:joints], state[joints : 2 * joints], state[5 * joints]


@inner
def input_of(state: Floats, joints: int, index: int) -> tuple[Triple, float]:
    first = 5 * joints + 1 + 4 * index
    return triple(state, first), state[first + 3]
