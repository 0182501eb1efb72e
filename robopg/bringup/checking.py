"""Reading a bus with torque left as it is, and saying what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from robopg.arm import Arm, ArmSource, load_arm
from robopg.bringup.inventory import described, mismatches, servo_of, strangers
from robopg.bringup.round_trip import RoundTrip, shortcomings, time_reads
from robopg.bus import PortSource, Reading, Servo, open_bus, opened, protocol_of, survey
from robopg.bus.axis import axes
from robopg.clock import Clock, SystemClock
from robopg.drive.watch import out_of_range
from robopg.errors import RobopgError

_AWAY_FROM_REST = 0.2
_GRIP_SLACK = 0.15


@dataclass
class MotorReport:
    """None stands for what was not learnt."""

    name: str
    id: int
    answered: bool | None = None
    model: str | None = None
    settings: dict[str, float | str] = field(default_factory=dict)
    """What the servo says of itself."""
    position: float | None = None
    """rad."""
    torque_on: bool | None = None
    temperature: float | None = None
    voltage: float | None = None


@dataclass
class Checkup:
    joints: list[MotorReport]
    gripper: MotorReport | None
    round_trip: RoundTrip | None = None
    problems: list[str] = field(default_factory=list)
    """What stands in the way of driving, each with what to do."""
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def motors(self) -> list[MotorReport]:
        return [*self.joints, self.gripper] if self.gripper else self.joints


def check(arm: ArmSource, port: PortSource, *, clock: Clock | None = None) -> Checkup:
    """Scan the bus, hold what answers against the arm file, and time a group read. Torque stays as it is."""
    arm, clock = load_arm(arm), clock or SystemClock()
    protocol, count = protocol_of(arm), len(arm.joints)
    motors = [MotorReport(axis.name, axis.motor.id) for axis in axes(arm)]
    checkup = Checkup(motors[:count], motors[count] if arm.gripper else None)
    with opened(arm, port) as port:
        try:
            if protocol.survey:
                _take_stock(checkup, arm, survey(arm, port, clock), port.name)
            if checkup.ok:
                bus = open_bus(arm, port, clock)
                bus.connect()
                checkup.round_trip = time_reads(bus, clock)
                _take_reading(checkup, arm, bus.read())
                checkup.problems += shortcomings(arm, checkup.round_trip, port.name)
        except RobopgError as error:
            checkup.problems.append(str(error))
    return checkup


def _take_stock(checkup: Checkup, arm: Arm, servos: list[Servo], port: str) -> None:
    for motor, axis in zip(checkup.motors, axes(arm), strict=True):
        servo = servo_of(arm, axis, servos)
        motor.answered = servo is not None
        if servo:
            motor.model, motor.settings = servo.model, servo.settings
    checkup.problems += mismatches(arm, servos, port)
    checkup.notes += [
        f"The servo with {described(servo)} is not in the arm file, and will be left alone."
        for servo in strangers(arm, servos)
    ]


def _take_reading(checkup: Checkup, arm: Arm, reading: Reading) -> None:
    for index, joint in enumerate(checkup.joints):
        joint.answered, joint.torque_on = True, bool(reading.enabled[index])
        joint.position, joint.temperature, joint.voltage = (
            None if values is None or np.isnan(values[index]) else float(values[index])
            for values in (reading.position, reading.temperature, reading.voltage)
        )
    if arm.gripper and checkup.gripper and reading.grip is not None:
        checkup.gripper.answered, checkup.gripper.position = True, arm.gripper.angle(reading.grip)
    checkup.problems += _problems(arm, reading)
    away = np.abs(reading.position - arm.column("rest")) > _AWAY_FROM_REST
    if reading.enabled.any():
        checkup.notes.append("Torque is on, and was left on. Support the arm before cutting its power.")
    elif away.any():
        names = ", ".join(np.array(list(arm.joints))[away])
        checkup.notes.append(f"Not at rest: {names}. If the arm is in its rest pose, run robopg calibrate.")


def _problems(arm: Arm, reading: Reading) -> Iterator[str]:
    if reading.fault:
        yield f"{reading.fault.rstrip('.')}. Remove the cause, and check again."
    if beyond := out_of_range(arm, reading):
        yield f"{beyond} Run robopg calibrate."
    if reading.grip is not None and not -_GRIP_SLACK <= reading.grip <= 1 + _GRIP_SLACK:
        yield f"The gripper reads an opening of {reading.grip:.2f}, outside 0 to 1. Run robopg calibrate."
