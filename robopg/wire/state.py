"""States as messages, and back."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, TypeVar

from robopg.arrays import Floats
from robopg.control.spec import ControlSpec
from robopg.control.state import ArmState, Command, Input, packed_size
from robopg.errors import InputError
from robopg.wire.generated import control_pb2 as messages

Number = TypeVar("Number", int, float)


def sized(values: Sequence[Number], size: int, name: str) -> Sequence[Number]:
    if len(values) != size:
        raise InputError(f"{name} has {len(values)} values, and needs {size}.")
    return values[:]


def command_fields(command: Command) -> dict[str, Any]:
    """Of a `Command` message. Inside another message, protobuf takes fields faster than it takes a message."""
    position, velocity, acceleration = command
    return {
        "position": position.ravel().tolist(),
        "velocity": velocity.ravel().tolist(),
        "acceleration": acceleration.ravel().tolist(),
    }


def state_fields(state: ArmState) -> dict[str, Any]:
    """Of an `ArmState` message. `state` is a batch of one."""
    position, velocity, age, command, inputs = state
    return {
        "measurement": {"position": position.tolist()[0], "velocity": velocity.tolist()[0], "age": age.item()},
        "command": command_fields(command),
        "inputs": [{"name": name, "value": it.value.tolist()[0], "age": it.age.item()} for name, it in inputs.items()],
    }


class StateRows:
    """States with the sizes and inputs that a spec declares: from messages to `PackedStates`, and those to a batch."""

    def __init__(self, spec: ControlSpec) -> None:
        self._joints, self._inputs = len(spec.arm.joints), sorted(spec.inputs)
        self.width = packed_size(self._joints, len(self._inputs))
        self.position = slice(self._joints)
        """Where a row has the measured position."""

    def input(self, name: str) -> slice:
        """Where a row has that input's value."""
        start = packed_size(self._joints, self._inputs.index(name))
        return slice(start, start + 3)

    def row(self, message: messages.ArmState) -> list[float]:
        joints, measured, command = self._joints, message.measurement, message.command
        inputs = sorted(message.inputs[:], key=attrgetter("name"))
        if (names := [given.name for given in inputs]) != self._inputs:
            raise InputError(f"The policy needs the inputs {self._inputs}, and got {names!r:.200}.")
        row = [
            *sized(measured.position, joints, "measurement.position"),
            *sized(measured.velocity, joints, "measurement.velocity"),
            *sized(command.position, joints, "command.position"),
            *sized(command.velocity, joints, "command.velocity"),
            *sized(command.acceleration, joints, "command.acceleration"),
            measured.age,
        ]
        for name, given in zip(names, inputs, strict=True):
            row += (*sized(given.value, 3, name), given.age)
        return row

    def arrays(self, rows: Floats) -> ArmState:
        """Views of `rows`, which is (arms, width)."""
        n = self._joints
        command = Command(rows[:, 2 * n : 3 * n], rows[:, 3 * n : 4 * n], rows[:, 4 * n : 5 * n])
        starts = zip(self._inputs, range(5 * n + 1, self.width, 4), strict=True)
        inputs = {name: Input(rows[:, start : start + 3], rows[:, start + 3]) for name, start in starts}
        return ArmState(rows[:, :n], rows[:, n : 2 * n], rows[:, 5 * n], command, inputs)
