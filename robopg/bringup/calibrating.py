"""Finding an arm's signs and offsets, and keeping them in the user's arm file."""

from dataclasses import dataclass
from pathlib import Path

from robopg.arm import Arm, load_arm
from robopg.bringup.destination import Destination, changed
from robopg.bringup.encoders import Encoders
from robopg.bringup.guide import Ask, Guide
from robopg.bringup.inventory import mismatches, servo_of
from robopg.bringup.lerobot import LeRobotCalibration
from robopg.bus import BusError, Port, PortSource, Servo, open_bus, opened, protocol_of, survey
from robopg.bus.axis import axes
from robopg.clock import Clock, SystemClock
from robopg.drive.watch import out_of_range
from robopg.errors import InputError, RobopgError


@dataclass(frozen=True)
class Calibration:
    path: Path
    arm: Arm
    notes: list[str]


def calibrate(
    arm: str | Path,
    port: PortSource,
    out: str | Path | None = None,
    *,
    ask: Ask | None = None,
    lerobot: str | Path | None = None,
    clock: Clock | None = None,
) -> Calibration:
    """Guide a person through `ask`, or import the `lerobot` file. Torque stays off, and the servos are only read.

    The result goes into the arm's own file, or into `out`, a new one that extends it.
    """
    if (ask is None) == (lerobot is None):
        raise InputError("Calibrating takes either `ask`, to guide a person, or `lerobot`, a file to import.")
    destination, before, clock = Destination(arm, out), load_arm(arm), clock or SystemClock()
    imported = LeRobotCalibration(Path(lerobot), before) if lerobot else None
    with opened(before, port) as port:
        servos = _servos(before, port, clock)
        if imported:
            imported.confirm(servos)
            changes = imported.changes
        else:
            assert ask
            changes = Guide(before, servos, Encoders(before, servos, port, clock), ask).run()
        after = changed(before, changes)
        try:
            objection = out_of_range(after, open_bus(after, port, clock).connect())
        except RobopgError as error:
            objection = str(error)
    if objection:
        raise RobopgError(f"As calibrated, the arm could not be driven, so nothing was written. {objection}")
    destination.write(changes)
    return Calibration(destination.path, after, imported.notes if imported else [])


def _servos(arm: Arm, port: Port, clock: Clock) -> list[Servo | None]:
    """One for each axis. They are None on a bus that has no survey."""
    if protocol_of(arm).survey is None:
        return [None] * len(axes(arm))
    servos = survey(arm, port, clock)
    if problem := next(mismatches(arm, servos, port.name), None):
        raise BusError(f"{arm.name}: {problem}")
    return [servo_of(arm, axis, servos) for axis in axes(arm)]
