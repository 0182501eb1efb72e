"""One arm's state as a message, and back."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from robopg.arrays import Floats
from robopg.control.spec import ControlSpec
from robopg.control.state import ArmState, Command, Input
from robopg.errors import InputError
from robopg.wire.generated import control_pb2 as messages

Number = TypeVar("Number", int, float)


def sized(values: Sequence[Number], size: int, name: str) -> Sequence[Number]:
    if len(values) != size:
        raise InputError(f"{name} has {len(values)} values, and needs {size}.")
    return values[:]


def command_message(command: Command) -> messages.Command:
    """A path becomes its ticks one after another."""
    position, velocity, acceleration = (part.ravel().tolist() for part in command)
    return messages.Command(position=position, velocity=velocity, acceleration=acceleration)


def state_message(state: ArmState) -> messages.ArmState:
    """`state` is a batch of one."""
    return messages.ArmState(
        measurement=messages.Measurement(
            position=state.position[0].tolist(), velocity=state.velocity[0].tolist(), age=state.age[0]
        ),
        command=command_message(state.command),
        inputs=[
            messages.Input(name=name, value=value[0].tolist(), age=age[0])
            for name, (value, age) in state.inputs.items()
        ],
    )


def state_arrays(message: messages.ArmState, spec: ControlSpec) -> ArmState:
    """A batch of one, with the sizes and inputs that `spec` declares."""
    joints, measured, command = len(spec.arm.joints), message.measurement, message.command
    names = [given.name for given in message.inputs]
    if sorted(names) != sorted(spec.inputs):
        raise InputError(f"The policy needs the inputs {sorted(spec.inputs)}, and got {names!r:.200}.")
    return ArmState(
        _row(measured.position, joints, "measurement.position"),
        _row(measured.velocity, joints, "measurement.velocity"),
        np.array([measured.age]),
        Command(*(_row(getattr(command, part), joints, f"command.{part}") for part in Command._fields)),
        {given.name: Input(_row(given.value, 3, given.name), np.array([given.age])) for given in message.inputs},
    )


def _row(values: Sequence[float], size: int, name: str) -> Floats:
    return np.array([sized(values, size, name)])
