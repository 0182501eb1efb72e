"""What every bus refuses or reports, in the same words."""

import math
from collections.abc import Collection, Sequence
from typing import TypeVar

import numpy as np

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.interface import BusError, Setpoint
from robopg.errors import InputError

View = TypeVar("View")
_USABLE_SHARE = 0.8
"""Of a tick. The rest is for jitter, and for questions besides the state."""
_GRIPPER_SILENCE = 0.25
_LEAST_SUPPLY = 0.6
"""Of a servo's rated voltage. Its stiffness and torque fall with the supply, long before it complains itself."""
NO_GRIPPER = " If the arm has none, remove [gripper] from its file, or put gripper = false under `extends`."


def check_rate(arm: Arm, seconds: float, arithmetic: str) -> None:
    """Refuse a rate at which a tick's traffic does not fit. `arithmetic` is like "16 frames × 135 µs at 1 Mbit/s"."""
    if seconds > _USABLE_SHARE * arm.tick:
        raise InputError(
            f"{arm.name}: the bus cannot carry rate = {arm.rate:g}. "
            f"A tick needs {arithmetic} = {seconds * 1e3:.2f} ms, and may take {_USABLE_SHARE:.0%} of "
            f"{arm.tick * 1e3:.2f} ms. "
            f"Lower rate to {math.floor(_USABLE_SHARE / seconds)} or less, or use a faster bus."
        )


def check_setpoint(arm: Arm, setpoint: Setpoint) -> None:
    """Call before anything of it is sent."""
    position, velocity, torque, stiffness, grip = setpoint
    if not math.isfinite(sum(position.tolist()) + sum(velocity.tolist()) + sum(torque.tolist())):
        name = list(arm.joints)[int(np.isfinite([position, velocity, torque]).all(axis=0).argmin())]
        raise BusError(f"{name} was given a set-point that is not finite. Nothing was sent.")
    for part, share in (("stiffness", stiffness), ("grip", grip or 0.0)):
        if not 0 <= share <= 1:
            raise BusError(f"A set-point's {part} must be from 0 to 1, not {share}. Nothing was sent.")
    if grip is not None and arm.gripper is None:
        raise BusError(f"{arm.name} has no [gripper] in its arm file. Nothing was sent.")


def connected(arm: Arm, motors: list[View]) -> list[View]:
    """`motors` is what a bus knows of them, which is nothing until it has connected."""
    if not motors:
        raise BusError(f"{arm.name}: the bus is not connected.")
    return motors


def health(arm: Arm, axis: Axis, temperature: float, voltage: float = math.nan, rated: float = math.nan) -> str | None:
    """A fault for `Reading`, while the servo still holds. NaN stands for what is not known."""
    assert arm.bus
    if temperature > arm.bus.max_temperature:
        return f"{axis.label} is hot: {temperature:g} °C, over bus.max_temperature of {arm.bus.max_temperature:g}"
    low, high = arm.bus.voltage or (-math.inf, math.inf)
    if voltage < low or voltage > high:
        return f"{axis.label} has {voltage:g} V, outside bus.voltage of {low:g} to {high:g}"
    if arm.bus.voltage is None and voltage < _LEAST_SUPPLY * rated:
        return f"{axis.label} has {voltage:g} V, and a {axis.motor.model} is made for {rated:g}"
    return None


def gripper_fault(axis: Axis, unheard: float, let_go: bool) -> str | None:
    """The driver watches the joints for these two itself. `unheard` is in s."""
    if unheard > _GRIPPER_SILENCE:
        return f"{axis.label} stopped answering"
    return f"{axis.label} switched torque off unasked" if let_go else None


def silence(arm: Arm, asked: Sequence[Axis], silent: Collection[int], where: str, advice: str = "") -> BusError:
    """The error for the motor ids that do not answer. `where` is like "on /dev/ttyUSB0 at 1000000 baud", and `advice`
    is for when none does."""
    heard = [str(axis.motor.id) for axis in asked if axis.motor.id not in silent]
    if not heard:
        return BusError(f"{arm.name}: no motor answered {where}. Check their power and the cable. {advice}".rstrip())
    missing = [axis for axis in asked if axis.motor.id in silent]
    only_gripper = arm.gripper and missing[0].motor.id == arm.gripper.motor.id
    return BusError(
        f"{arm.name}: {' '.join(axis.label for axis in missing)} did not answer {where}; "
        f"id{'s' * (len(heard) > 1)} {', '.join(heard)} did. "
        f"Check the cable to {missing[0].label} and that motor's id and bit rate."
        + (NO_GRIPPER if only_gripper else "")
    )
