"""States as messages, and back."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, TypeVar

from robopg.control.spec import ControlSpec
from robopg.control.state import ArmState, Command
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
    """States with the sizes and inputs that a spec declares: from messages to rows of `PackedStates`."""

    def __init__(self, spec: ControlSpec) -> None:
        self.layout = spec.layout
        self._joints, self._inputs, self._sizes = self.layout.joints, list(self.layout.sizes), self.layout.sizes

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
            row += (*sized(given.value, self._sizes[name], name), given.age)
        return row
