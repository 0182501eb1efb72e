"""Holding the servos that answered a survey against the arm file."""

import json
from collections.abc import Iterator

from robopg.arm import Arm
from robopg.bus import Servo
from robopg.bus.axis import GRIPPER, Axis, axes
from robopg.bus.checks import NO_GRIPPER


def servo_of(arm: Arm, axis: Axis, servos: list[Servo]) -> Servo | None:
    """Of several with its id, the one that the arm file's bus reaches."""
    namesakes = [servo for servo in servos if servo.id == axis.motor.id]
    return min(namesakes, key=lambda servo: len(_differences(arm, servo)), default=None)


def strangers(arm: Arm, servos: list[Servo]) -> list[Servo]:
    known = [servo_of(arm, axis, servos) for axis in axes(arm)]
    return [servo for servo in servos if servo not in known]


def described(servo: Servo) -> str:
    return f"id {servo.id} ({servo.model or 'unknown model'}{', ' * bool(servo.bus)}{_as_toml(servo.bus)})"


def mismatches(arm: Arm, servos: list[Servo], port: str) -> Iterator[str]:
    assert arm.bus
    if not servos:
        yield (
            f"Nothing answered on {port} in the {arm.bus.protocol} protocol, at any id or speed. Check the motors' "
            "power, the emergency stop and the cable, and that the adapter is of a kind that these motors can use."
        )
        return
    found = {axis: servo_of(arm, axis, servos) for axis in axes(arm)}
    settings = {_as_toml(_differences(arm, servo)) for servo in found.values() if servo}
    all_alike = len(settings) == 1
    if all_alike and (setting := settings.pop()):
        yield f"The motors answer only with {setting}. Put that under [bus] in the arm file, or set them as it says."
    for axis, servo in found.items():
        if servo is None:
            yield _missing(axis, strangers(arm, servos))
            continue
        if not all_alike and (differences := _differences(arm, servo)):
            wanted = _as_toml({key: getattr(arm.bus, key) for key in differences})
            yield f"{axis.label} is set to {_as_toml(differences)}. Set it to {wanted} with its maker's tool."
        if servo.model and servo.model.lower() != axis.motor.model.lower():
            yield (
                f"{axis.label} is a {servo.model}, and the arm file says {axis.motor.model}. "
                "If no two ids are swapped, correct its motor.model, and its torque and gains with it."
            )


def _missing(axis: Axis, spare: list[Servo]) -> str:
    advice = "Check its cable and power, and that no two motors share an id."
    if spare:
        advice = (
            f"Not in the arm file: {', '.join(map(described, spare))}. "
            "If that is it, correct its motor.id, or renumber it with its maker's tool."
        )
    if axis.name == GRIPPER:
        advice += NO_GRIPPER
    return f"{axis.label} did not answer. {advice}"


def _differences(arm: Arm, servo: Servo) -> dict[str, int | bool]:
    return {key: value for key, value in servo.bus.items() if getattr(arm.bus, key) != value}


def _as_toml(settings: dict[str, int | bool]) -> str:
    return ", ".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())
