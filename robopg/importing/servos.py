"""Presets for Dynamixel and Feetech servos: the buses' tables of models, and what `servos.toml` adds to them."""

import re
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from robopg.bus.dynamixel.family import Dynamixel
from robopg.bus.feetech.family import Feetech
from robopg.errors import InputError
from robopg.importing.stated import Drive
from robopg.settings import merged, read_toml, suggestion


class Preset(NamedTuple):
    protocol: str
    model: str
    drive: Drive
    """Its `rated_speed` is the speed with no load, and its `torque` that at a stall."""
    deadband: float
    speed_step: float
    volts: float


def presets() -> dict[str, Preset]:
    figures, found = read_toml(Path(str(files("robopg_sim"))) / "servos.toml"), {}
    for family in (Dynamixel(), Feetech()):
        protocol = family.name.lower()
        for name, model in family.models.items():
            own = merged(figures[protocol], figures["models"].get(name, {}))
            kp = own["gain"] * family.duty_per_gain * model.stall_torque
            gains = (float(f"{gain:.3g}") for gain in (kp, model.damping))
            drive = Drive(model.stall_torque, round(model.free_speed, 2), *gains, **own.get("drivetrain", {}))
            found[name] = Preset(protocol, name, drive, own["deadband"], own["speed_step"], model.volts)
    return found


def chosen_presets(text: str, joints: int, gripper: bool) -> list[Preset] | None:
    """One name for all, or one for each joint from the base outwards and perhaps one for the gripper, or `none`."""
    if text.lower() == "none":
        return None
    known, names = presets(), re.findall(r"[^\s,]+", text.upper())
    for name in names:
        if name not in known:
            close = suggestion(name, map(str.lower, known))
            raise InputError(f"{name!r} is not a known servo.{close or ' These are: ' + ', '.join(known) + '.'}")
    if len(names) not in (1, joints, joints + gripper):
        raise InputError(f"name one servo, or one for each of the {joints} joints, not {len(names)}.")
    if len({known[name].protocol for name in names}) > 1:
        raise InputError("Dynamixel and Feetech servos cannot share a bus.")
    return [known[name] for name in names + names[-1:] * (joints + gripper - len(names))]
