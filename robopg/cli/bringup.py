"""check, calibrate and locate-camera."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from robopg.cli.output import ArmName, Json, say, show
from robopg.errors import RobopgError

if TYPE_CHECKING:
    from robopg.bringup.checking import MotorReport

PortName = Annotated[str, Option(metavar="PATH", help="The serial port, or a SocketCAN interface such as can0.")]
NewFile = Annotated[
    Path | None, Option(metavar="FILE", help="A new arm file that extends ARM. By default, ARM is updated.")
]


def check(arm: ArmName, port: PortName, as_json: Json = False) -> None:
    """Scan the bus, compare it with the arm file and time it, and say what is wrong. Torque stays as it is."""
    from robopg.bringup import check

    checkup = check(arm, port)
    if as_json:
        show({"ok": checkup.ok, **asdict(checkup)}, as_json)
    else:
        for motor in checkup.motors:
            show({"motor": _summary(motor)}, as_json)
        trip = checkup.round_trip
        if trip and trip.median is not None and trip.worst is not None:
            times = f"median {trip.median * 1e3:.1f} ms, worst {trip.worst * 1e3:.1f} ms"
            show({"round_trip": f"{times}, {trip.lost} of {trip.reads} lost"}, as_json)
        findings = {"note": checkup.notes, "problem": checkup.problems, "ok": "yes" if checkup.ok else "no"}
        show({kind: found for kind, found in findings.items() if found}, as_json)
    raise Exit(not checkup.ok)


def calibrate(
    arm: ArmName,
    port: PortName,
    out: NewFile = None,
    lerobot: Annotated[Path | None, Option(metavar="FILE", help="Import LeRobot's calibration instead.")] = None,
    as_json: Json = False,
) -> None:
    """Find each joint's sign and offset as you move the arm by hand, with torque off, and keep them in an arm file."""
    from robopg.bringup import calibrate
    from robopg.bus.axis import axes

    result = calibrate(arm, port, out, ask=None if lerobot else _ask, lerobot=lerobot)
    motors = [{"name": axis.name, "sign": axis.motor.sign, "offset": axis.motor.offset} for axis in axes(result.arm)]
    lines = ["{name}, sign {sign:+d}, offset {offset:+z.4f} rad".format_map(motor) for motor in motors]
    for note in result.notes:
        say(note)
    show({"motors": motors, "file": result.path} if as_json else {"motor": lines, "file": result.path}, as_json)


def locate_camera(
    points: Annotated[Path, Argument(metavar="TABLE", help="camera_x, _y and _z, beside base_x, _y and _z or joints.")],
    arm: ArmName,
    port: Annotated[str | None, Option(metavar="PATH", help="Touch the points now, with the arm on this port.")] = None,
    out: NewFile = None,
    tolerance: Annotated[float, Option(metavar="METRES", help="The most error to expect of a new point.")] = 0.01,
    as_json: Json = False,
) -> None:
    """Find where a camera is from points that it sees and the tool touches, and keep that in an arm file."""
    from robopg.bringup import locate_camera

    found = locate_camera(points, arm, out, port=port, ask=_ask, tolerance=tolerance)
    place = {"position": found.camera.position, "orientation": found.camera.orientation}
    errors = {"rms_error": found.rms_error, "left_out_error": found.left_out_error}
    lines = [f"{number}, off by {error * 1e3:.1f} mm" for number, error in enumerate(found.residuals, 1)]
    show(
        ({"residuals": found.residuals} if as_json else {"point": lines}) | errors | place | {"file": found.path},
        as_json,
    )


def _ask(words: str) -> None:
    say(f"{words} Then press Enter.")
    if not sys.stdin.readline():
        raise RobopgError("Input ended, so nothing was written. Calibrating needs a person at a terminal.")


def _summary(motor: "MotorReport") -> str:
    measured = (motor.position, "{:+z.3f} rad"), (motor.temperature, "{:g} °C"), (motor.voltage, "{:.1f} V")
    facts = [motor.name, f"id {motor.id}", "no answer" if motor.answered is False else motor.model]
    return ", ".join(filter(None, facts + [unit.format(value) for value, unit in measured if value is not None]))
