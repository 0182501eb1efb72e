"""Finding where a camera is from points that it sees and the arm touches, and keeping that in the user's arm file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robopg.arm import Arm, Placement, load_arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Floats
from robopg.bringup.destination import Destination
from robopg.bringup.encoders import Encoders
from robopg.bringup.guide import Ask, held_still
from robopg.bringup.marks import read_marks
from robopg.bringup.rigid import Fit, OutlierError, check_marks, fitted, rms
from robopg.bus import PortSource, opened
from robopg.bus.axis import axes
from robopg.clock import Clock, SystemClock
from robopg.control.task import length
from robopg.errors import InputError, RobopgError

_SECOND_CHANCES, _STEADY = 2, np.radians(1)
_ELSEWHERE = 0.01
"""A tool that is nearer than this to the last point has not been moved on, m."""


@dataclass(frozen=True)
class Location:
    """Errors are in metres."""

    path: Path
    camera: Placement
    residuals: list[float]
    """Of each point."""
    rms_error: float
    left_out_error: float
    """The root mean square of each point's error by the fit of all the others: what to expect of a new point."""


def locate_camera(
    points: str | Path,
    arm: str | Path,
    out: str | Path | None = None,
    *,
    port: PortSource | None = None,
    ask: Ask | None = None,
    tolerance: float = 0.01,
    clock: Clock | None = None,
) -> Location:
    """`points` is a table. If it has only the camera's, `ask` has a person touch each, with the arm limp on `port`.

    The result goes into the arm's own file, or into `out`, a new one that extends it.
    """
    if not 0 < tolerance <= 0.1:
        raise InputError(f"tolerance is in metres, over 0 and up to 0.1; got {tolerance}.")
    destination, declared = Destination(arm, out), load_arm(arm)
    seen, touched = read_marks(Path(points), declared)
    if touched is not None and port is None:
        fit = fitted(seen, touched, tolerance, declared.column("link.position")[0])
    elif touched is not None:
        raise InputError(f"{points} says where the arm touched each point already, so it takes no port.")
    elif port is None or ask is None:
        raise InputError(
            f"{points} has only the camera's points. Add the columns base_x, base_y and base_z, or one for each of "
            f"{', '.join(declared.joints)}; or give --port, and touch the points."
        )
    else:
        check_marks(seen, "camera's")
        with opened(declared, port) as port:
            fit = _guided(declared, Encoders(declared, None, port, clock or SystemClock()), ask, seen, tolerance)
    destination.write({"camera": fit.placement.model_dump(mode="json", exclude_none=True)}, anew=True)
    return Location(destination.path, fit.placement, fit.residuals.tolist(), rms(fit.residuals), rms(fit.left_out))


def _guided(arm: Arm, encoders: Encoders, ask: Ask, seen: Floats, tolerance: float) -> Fit:
    kinematics, joints, touched = Kinematics(arm), axes(arm)[: len(arm.joints)], np.full(seen.shape, np.inf)

    def tool(angles: Floats) -> Floats:
        return kinematics.tool(np.array([axis.to_joint(angle) for axis, angle in zip(joints, angles, strict=False)]))

    def touch(index: int, complaint: str = "") -> None:
        def objection(angles: Floats) -> str | None:
            same = (length(touched - tool(angles)) < _ELSEWHERE) & (length(seen - seen[index]) > 3 * _ELSEWHERE)
            return f"The tool is at point {same.argmax() + 1}." if same[:index].any() else None

        where = ", ".join(f"{value:.3f}" for value in seen[index])
        words = f"{complaint}Hold the tool's tip on point {index + 1} of {len(seen)}, which the camera sees at {where}."
        touched[index] = tool(held_still(arm, encoders, ask, words, _STEADY, objection))

    for index in range(len(seen)):
        touch(index)
    chances = _SECOND_CHANCES
    while True:
        try:
            return fitted(seen, touched, tolerance, arm.column("link.position")[0])
        except RobopgError as error:
            if not (isinstance(error, OutlierError) and chances):
                kept = touched.round(4).tolist()
                raise RobopgError(f"{error} For the table's base_x, base_y and base_z, you touched {kept}.") from error
            chances -= 1
            touch(error.index, f"Point {error.index + 1} disagrees with the others. ")
