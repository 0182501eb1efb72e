"""Holding a controller's description against the arm file, and tuning it to that file. Nothing here moves a motor."""

import math

from robopg.arm import Arm
from robopg.bus.axis import Axis, axes
from robopg.bus.checks import check_rate, silence
from robopg.bus.interface import BusError
from robopg.bus.native import codec
from robopg.bus.native.codec import MICRO, NANO, Description, Kind, Mode, Tuning
from robopg.bus.native.framing import longest_line
from robopg.bus.native.link import Link
from robopg.errors import InputError

BITS_A_BYTE = 10
_QUIET_TICKS, _LEAST_QUIET = 4, 0.02
"""Without a command for the longer of these, the controller stops the arm."""
_FURTHEST = 2**31 / MICRO


def check_arm(arm: Arm) -> None:
    """Refuse what the protocol cannot carry."""
    assert arm.bus
    if arm.bus.watchdog:
        raise InputError(f"{arm.name}: remove bus.watchdog. A native controller always holds when the host goes quiet.")
    for axis in axes(arm):
        if axis.motor.id > 255 or not (axis.motor.model.isascii() and len(axis.motor.model) <= 12):
            raise InputError(f"{arm.name}: {axis.label} needs an id up to 255 and a model of up to 12 ASCII letters.")
        if max(abs(axis.to_motor(axis.lower)), abs(axis.to_motor(axis.upper))) >= _FURTHEST:
            raise InputError(
                f"{arm.name}: {axis.label} turns its motor beyond ±{_FURTHEST:.0f} rad, the most there is."
            )
    out, back = (longest_line(layout.size(len(axes(arm)))) for layout in (codec.COMMAND, codec.STATE))
    arithmetic = f"({out} bytes out + {back} back) × {BITS_A_BYTE} bits at {arm.bus.baud} baud"
    check_rate(arm, (out + back) * BITS_A_BYTE / arm.bus.baud, arithmetic)


def set_up(arm: Arm, link: Link, where: str) -> list[tuple[Axis, Description]]:
    """The axes in the controller's order."""
    ours, theirs = {axis.motor.id: axis for axis in axes(arm)}, link.describe()
    ids = [description.id for description in theirs]
    if missing := ours.keys() - ids:
        raise silence(arm, axes(arm), missing, where, "Does bus.baud match the controller's?")
    if len(ids) != len(ours):
        raise BusError(f"{arm.name}: the controller has {len(ids)} axes, ids {ids}, but the arm file has {len(ours)}.")
    pairs = [(ours[description.id], description) for description in theirs]
    for axis, description in pairs:
        if misfit := _misfit(arm, axis, description):
            raise BusError(f"{arm.name}: {axis.label} {misfit}")
    tick = round(arm.tick * MICRO)
    head = tick, max(_QUIET_TICKS * tick, round(_LEAST_QUIET * MICRO))
    body = codec.TUNING.pack(head, (_tuning(arm, *pair) for pair in pairs))
    reply = link.exchange(Kind.TUNE, body, lambda frame, stamp: True)
    if reply is None:
        raise silence(arm, axes(arm), ours, where)
    if (reply.kind, reply.body) != (Kind.TUNING, body):
        raise BusError(f"{arm.name}: the controller did not take the arm file's gains and limits as they were sent.")
    return pairs


def _misfit(arm: Arm, axis: Axis, description: Description) -> str | None:
    assert arm.bus
    mode = _mode(arm, axis)
    most = description.torque_step * codec.MOST_TORQUE / NANO
    if description.mode != mode:
        return f"is in control mode {description.mode}, not {mode.value} ({mode.name.lower()}). Check its firmware."
    if description.model_name != axis.motor.model:
        return f"is a {description.model_name!r}, but motor.model is {axis.motor.model!r}."
    if mode is Mode.JOINT and bool(description.brake) != arm.bus.brakes:
        return f"has {'a' if description.brake else 'no'} brake, but bus.brakes is {str(arm.bus.brakes).lower()}."
    if axis.torque / axis.motor.gear > most:
        return f"has a torque scale of {most:.4g} N·m, but the arm file needs {axis.torque / axis.motor.gear:.4g}."
    tuning = _tuning(arm, axis, description)
    if not (tuning.usable and all(100 <= gain < 2**32 for gain in (tuning.kp, tuning.kd))):
        return f"cannot be given its gains and limits in the protocol's units: they come to {tuning}."
    return None


def _mode(arm: Arm, axis: Axis) -> Mode:
    return Mode.GRIPPER if arm.gripper and axis.motor == arm.gripper.motor else Mode.JOINT


def _tuning(arm: Arm, axis: Axis, description: Description) -> Tuning:
    gear = axis.motor.gear
    steps = NANO / description.torque_step / gear
    gains = round(axis.kp * steps / gear), round(axis.kd * steps / gear)
    if _mode(arm, axis) is Mode.GRIPPER:
        return Tuning(*gains, math.floor(axis.torque * steps), 1, 1, 1)
    limits = arm.joints[axis.name].limits
    motion = limits.speed, limits.acceleration * arm.tick, limits.jerk * arm.tick**2
    torque = min(math.ceil(axis.torque * steps), codec.MOST_TORQUE)
    return Tuning(*gains, torque, *(round(limit * gear * MICRO) for limit in motion))
