"""What the control step works on."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple, Self

import numpy as np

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
acceleration; the measurement's age; then the values and the age of each input, in the order of their names."""


class Layout:
    """Where a packed state has what."""

    def __init__(self, joints: int, sizes: Mapping[str, int]) -> None:
        self.joints, self.sizes, self.width = joints, dict(sorted(sizes.items())), 5 * joints + 1
        self.values: dict[str, slice] = {}
        """Of each input. Its age follows."""
        for name, size in self.sizes.items():
            self.values[name] = slice(self.width, self.width + size)
            self.width += size + 1
        self._widths = [joints] * 5 + [1] + [width for size in self.sizes.values() for width in (size, 1)]

    def packed(self, state: ArmState) -> PackedStates:
        parts = [state.position, state.velocity, *state.command, state.age[:, None]]
        for name in self.sizes:
            value, age = state.inputs[name]
            parts += value, age[:, None]
        if [part.shape[-1] for part in parts] != self._widths:
            raise ValueError(f"Expected {self.joints} joints and {self.sizes}, got {[part.shape for part in parts]}.")
        return np.concatenate(parts, 1, np.empty((len(state.age), self.width)))

    def unpacked(self, rows: PackedStates) -> ArmState:
        """Views of `rows`."""
        position, velocity, *command = (rows[:, part * self.joints : (part + 1) * self.joints] for part in range(5))
        inputs = {name: Input(rows[:, where], rows[:, where.stop]) for name, where in self.values.items()}
        return ArmState(position, velocity, rows[:, 5 * self.joints], Command(*command), inputs)


@inner
def command_of(state: Floats, joints: int) -> tuple[Floats, Floats, Floats]:
    return state[2 * joints : 3 * joints], state[3 * joints : 4 * joints], state[4 * joints : 5 * joints]


@inner
def measurement_of(state: Floats, joints: int) -> tuple[Floats, Floats, float]:
    return state[:joints], state[joints : 2 * joints], state[5 * joints]
