"""The motors' own angles, read while a person moves a limp arm."""

import math
from typing import Any, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.bringup.destination import changed
from robopg.bringup.round_trip import timed_read
from robopg.bringup.stored import homing, middle
from robopg.bus import BusError, Port, Reading, Servo, open_bus
from robopg.bus.axis import Axis, axes
from robopg.clock import Clock
from robopg.errors import RobopgError

_READS, _BETWEEN_READS = 15, 0.02
_TO_CATCH_UP = 2
"""Reads that may still show the gripper where it was: none waits for it, and a bus believes a leap the second time."""
_NARROW = 0.01


class Look(NamedTuple):
    """The joints in order, then the gripper."""

    angle: Floats
    """At the motor, rad."""
    unrest: Floats
    """How far it moved during the look, at the joint, rad."""


class Encoders:
    def __init__(self, arm: Arm, servos: list[Servo | None] | None, port: Port, clock: Clock) -> None:
        """With no `servos`, the arm is calibrated already, and its bus checks and unwraps it as for a drive."""
        self._arm, self._clock = arm if servos is None else _uncalibrated(arm, servos), clock
        self._axes, self._wraps = axes(self._arm), np.array([not counts_turns(axis) for axis in axes(arm)])
        self._gear = np.array([axis.motor.gear for axis in axes(arm)])
        self._bus = open_bus(self._arm, port, clock)
        self._angles(self._bus.connect())

    def look(self) -> Look:
        readings = []
        for _ in range(_READS):
            self._clock.sleep_until(self._clock.now() + _BETWEEN_READS)
            if timed_read(self._bus, self._clock) is not None:
                readings.append(self._bus.read())
        if len(readings) < _READS / 2:
            raise BusError(f"{self._arm.name}: a motor stopped answering. Check power and cables; run robopg check.")
        if readings[-1].fault:
            raise BusError(f"{self._arm.name}: {readings[-1].fault.rstrip('.')}. Remove the cause, and start again.")
        angles = np.array([self._angles(reading) for reading in readings[_TO_CATCH_UP:]])
        wander = self.between(angles[0], angles)
        return Look(angles[0] + np.median(wander, axis=0), np.ptp(wander, axis=0) / self._gear)

    def between(self, start: Floats, end: Floats) -> Floats:
        """How far each motor has turned: the short way round, where its encoder may have wrapped."""
        return end - start - self._wraps * math.tau * np.round((end - start) / math.tau)

    def _angles(self, reading: Reading) -> Floats:
        if reading.enabled.any():
            raise RobopgError(
                f"{self._arm.name} has torque on, and calibrating never switches it off. "
                "Support the arm, cut its power and restore it; then calibrate."
            )
        gripper = [self._arm.gripper.angle(reading.grip)] if self._arm.gripper and reading.grip is not None else []
        positions = [*reading.position, *gripper]
        return np.array([axis.to_motor(position) for axis, position in zip(self._axes, positions, strict=True)])


def counts_turns(axis: Axis) -> bool:
    """Whether the bus trusts the motor's own count of whole turns, and so never wraps its angle."""
    return axis.wrap(0.0) == axis.wrap(math.tau)


def _uncalibrated(arm: Arm, servos: list[Servo | None]) -> Arm:
    """The arm with its signs and offsets forgotten, and with ranges that no bus can refuse for where they lie."""
    changes: dict[str, Any] = {"joints": {}}
    for index, (axis, servo) in enumerate(zip(axes(arm), servos, strict=True)):
        motor = {"sign": 1, "offset": -middle(servo) / axis.motor.gear, **homing(servo)}
        half = (axis.upper - axis.lower) / 2 if counts_turns(axis) else _NARROW / axis.motor.gear
        if index == len(arm.joints):
            changes["gripper"] = {"motor": motor, "closed": -half, "open": half}
        else:
            limits = {"lower": -half, "upper": half, "margin": half / 2}
            changes["joints"][axis.name] = {"motor": motor, "limits": limits, "home": 0.0, "rest": 0.0}
    return changed(arm, changes)
