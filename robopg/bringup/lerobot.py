"""Importing LeRobot's calibration of Dynamixel and Feetech servos.

Its file has each motor's two stops in the servo's own steps, which already include the homing offset that LeRobot
stored in the servo. It has no signs, so those of the arm file stay.
"""

import json
import math
from pathlib import Path
from typing import Any

from robopg.arm import Arm
from robopg.bringup.stored import angle_at, homing
from robopg.bus import Servo
from robopg.bus.axis import Axis, axes
from robopg.bus.dynamixel.table import MOST_HOMING, POSITION_MODE
from robopg.bus.registers.table import TURN
from robopg.errors import InputError
from robopg.files import read_file
from robopg.settings import Settings

_SHORTER, _LONGER = math.radians(10), math.radians(25)
"""How a recorded range may differ from the arm file's, which usually stays a little inside the stops."""
_WORTH_A_NOTE = math.radians(2)
_LEAST_TRAVEL = 0.1
_BY_HAND = "Calibrate without --lerobot."


class Entry(Settings):
    id: int
    drive_mode: int
    homing_offset: int
    range_min: int
    range_max: int


class LeRobotCalibration:
    """What is wrong with the file itself is refused here, before any port is opened."""

    def __init__(self, path: Path, arm: Arm) -> None:
        if arm.bus is None or arm.bus.protocol.lower() not in ("dynamixel", "feetech"):
            raise InputError(
                f"{path}: LeRobot's files hold offsets for Dynamixel and Feetech servos only. An OpenArm that it has "
                f"calibrated keeps its zero in the motors, and needs no import. {_BY_HAND}"
            )
        self._path, self._arm, self._protocol, entries = path, arm, arm.bus.protocol.lower(), _read(path)
        self._entries = {axis: self._entry_for(axis, entries) for axis in axes(arm)}
        self.notes = ["LeRobot's file has no signs, so the arm file's were kept. Try the arm at --speed 0.25 first."]
        joints = {name: {"motor": self._joint(axis)} for name, axis in zip(arm.joints, axes(arm), strict=False)}
        self.changes: dict[str, Any] = {"joints": joints}
        if arm.gripper:
            self.changes["gripper"] = self._gripper(axes(arm)[-1])

    def confirm(self, servos: list[Servo | None]) -> None:
        """That it describes these servos, one for each axis, as they are now."""
        for (axis, entry), servo in zip(self._entries.items(), servos, strict=True):
            if (stored := homing(servo).get("homing_offset")) != entry.homing_offset:
                raise self._refusal(
                    axis,
                    f"has a homing_offset of {entry.homing_offset} here and of {stored} in the servo, so this file is "
                    "another arm's, or out of date.",
                )
            assert servo
            ignored = servo.settings["mode"] == POSITION_MODE and abs(entry.homing_offset) > MOST_HOMING
            if ignored and self._protocol == "dynamixel":
                raise self._refusal(axis, "ignores so large a homing_offset in position mode, which shifts its range.")

    def _entry_for(self, axis: Axis, entries: dict[str, Entry]) -> Entry:
        if axis.name in entries and entries[axis.name].id != axis.motor.id:
            raise self._refusal(axis, f"has id {entries[axis.name].id} here.", "Correct motor.id in the arm file.")
        matches = [entry for entry in entries.values() if entry.id == axis.motor.id]
        if len(matches) != 1:
            raise self._refusal(axis, f"has {len(matches)} entries here, and needs one.", "Is it this arm's file?")
        (entry,) = matches
        if entry.drive_mode != 0:
            raise self._refusal(
                axis, f"has drive_mode {entry.drive_mode}, which reverses it in some of LeRobot's units but not all."
            )
        if not (0 < entry.range_max - entry.range_min < TURN and max(-entry.range_min, entry.range_max) < 2 * TURN):
            raise self._refusal(axis, f"has a range of {entry.range_min} to {entry.range_max}, which is not in steps.")
        return entry

    def _joint(self, axis: Axis) -> dict[str, Any]:
        """The middle between the stops is the middle of the arm file's range."""
        entry = self._entries[axis]
        low, high = angle_at(entry.range_min), angle_at(entry.range_max)
        recorded, declared = (high - low) / axis.motor.gear, axis.upper - axis.lower
        if (entry.range_min, entry.range_max) == (0, TURN - 1):
            self.notes.append(
                f"{axis.label} has no stops recorded. The middle of its range is where it was held for LeRobot."
            )
        elif not -_SHORTER <= recorded - declared <= _LONGER:
            raise self._refusal(
                axis,
                f"spans {math.degrees(recorded):.0f}° here and {math.degrees(declared):.0f}° in the arm file, so the "
                "middle of one need not be the middle of the other.",
            )
        elif (doubt := abs(recorded - declared) / 2) > _WORTH_A_NOTE:
            self.notes.append(f"{axis.label} may be off by {math.degrees(doubt):.0f}°, as the two ranges differ.")
        return self._motor(axis, (low + high) / 2, (axis.lower + axis.upper) / 2)

    def _gripper(self, axis: Axis) -> dict[str, Any]:
        gripper, entry = self._arm.gripper, self._entries[axis]
        assert gripper
        low, high, span = angle_at(entry.range_min), angle_at(entry.range_max), gripper.open - gripper.closed
        if (travel := (high - low) / axis.motor.gear) < _LEAST_TRAVEL or entry.range_max - entry.range_min == TURN - 1:
            raise self._refusal(axis, f"has a range of {entry.range_min} to {entry.range_max}, which are not its ends.")
        motor = self._motor(axis, low if span * axis.ratio > 0 else high, gripper.closed)
        return {"open": round(gripper.closed + math.copysign(travel, span), 4), "motor": motor}

    def _motor(self, axis: Axis, angle: float, position: float) -> dict[str, Any]:
        return {"offset": round(position - angle / axis.ratio, 4), "homing_offset": self._entries[axis].homing_offset}

    def _refusal(self, axis: Axis, problem: str, advice: str = _BY_HAND) -> InputError:
        return InputError(f"{self._path}: {axis.label} {problem} {advice}")


def _read(path: Path) -> dict[str, Entry]:
    data = read_file(path, most_bytes=2**20)
    try:
        motors = json.loads(data, object_pairs_hook=_once_each)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}.") from error
    if isinstance(motors, dict) and "calib_mode" in motors:
        raise InputError(
            f"{path}: this is LeRobot's older format, whose zero is a pose that it does not hold. {_BY_HAND}"
        )
    if not isinstance(motors, dict) or not all(isinstance(entry, dict) for entry in motors.values()):
        raise InputError(f"{path}: not a LeRobot calibration, which is one JSON object with an entry for each motor.")
    return {name: Entry.parse(entry, f"{path}: {name}") for name, entry in motors.items()}


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"{key!r} is there twice")
        values[key] = value
    return values
