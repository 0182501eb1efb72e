"""A table of marked points: where a camera sees each, and where the arm touched it."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics, reach_of
from robopg.arrays import Floats
from robopg.control.task import length
from robopg.errors import InputError
from robopg.files import read_file
from robopg.logs.formats.heading import COMMENT, heading, split
from robopg.logs.sheet import listed

_MOST = 200
_LENGTHS = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
_ANGLES = {"": 1.0, "rad": 1.0, "radians": 1.0} | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180)
_CAMERA, _BASE = ([f"{frame}_{axis}" for axis in "xyz"] for frame in ("camera", "base"))
_PAST_THE_STOP = 0.05
_FAILED_CELL = re.compile(r'"?(#N/A|#[A-Z/0]+[!?])')
"""A spreadsheet's, which at the start of a line would pass for a comment."""


class Marks(NamedTuple):
    seen: Floats
    touched: Floats | None
    """In the base frame. None if the table has only the camera's points."""


def read_marks(path: Path, arm: Arm) -> Marks:
    data = read_file(path, most_bytes=2**18)
    try:
        table = _Table(data.decode("utf-8-sig").splitlines())
        seen, touched = table.columns(_CAMERA, _LENGTHS), table.columns(_BASE, _LENGTHS)
        angles = table.columns(list(arm.joints), _ANGLES)
        if seen is None:
            raise InputError(f"it needs the columns {listed(_CAMERA)}, and has {listed(table.names)}.")
        if angles is not None and touched is not None:
            raise InputError("it has both base points and joint angles. Keep one or the other.")
        if touched is not None:
            _check_reach(arm, touched)
        return Marks(seen, touched if angles is None else _tool_at(arm, angles))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not text in UTF-8. Save it as CSV UTF-8.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


class _Table:
    def __init__(self, lines: list[str]) -> None:
        for number, line in enumerate(lines, 1):
            if failed := _FAILED_CELL.match(line):
                raise InputError(f"line {number} has {failed[1]!r}, where a number belongs.")
        top = heading(lines, None)
        self.names, self._comma = top.names, top.decimal_comma
        rows = {number: split(line, top.delimiter) for number, line in enumerate(lines[top.first :], top.first + 1)}
        self._rows = {
            number: row
            for number, row in rows.items()
            if sum(map(bool, row)) > 1 and not row[0].startswith(COMMENT) and row != self.names
        }
        if len(self._rows) > _MOST:
            raise InputError(f"it has over {_MOST} points.")

    def columns(self, names: list[str], units: dict[str, float]) -> Floats | None:
        """In SI units. None if it has none of them."""
        found = {name: self._find(name, units) for name in names}
        if not any(found.values()):
            return None
        for name, matches in found.items():
            if len(matches) != 1:
                raise InputError(f"it needs one column {name}, in {listed(filter(None, units))}: {listed(self.names)}.")
        columns = [matches[0] for matches in found.values()]
        return np.array([[self._number(line, index) * factor for index, factor in columns] for line in self._rows])

    def _find(self, name: str, units: dict[str, float]) -> list[tuple[int, float]]:
        spellings = {_plain(name + unit): factor for unit, factor in units.items()}
        return [(index, spellings[_plain(it)]) for index, it in enumerate(self.names) if _plain(it) in spellings]

    def _number(self, line: int, index: int) -> float:
        row = self._rows[line]
        if any(row[len(self.names) :]):
            raise InputError(f"line {line} has more cells than there are columns.")
        cell = row[index] if index < len(row) else ""
        try:
            text = cell.translate(str.maketrans(",.", ".,")) if self._comma else cell
            if abs(value := float(text.replace("−", "-").strip("'"))) < 1e6:
                return value
        except ValueError:
            pass
        raise InputError(f"line {line} has {cell!r:.40} for {self.names[index]}, where a number belongs.")


def _plain(name: str) -> str:
    return re.sub(r"[^\w°]|_", "", name.casefold())


def _check_reach(arm: Arm, points: Floats) -> None:
    """Points that were measured by other means may lie a little beyond it."""
    if (away := np.median(length(points - arm.column("link.position")[0]))) > 2 * reach_of(arm):
        raise InputError(f"the base points are {away:.3g} m from the arm. For millimetres, head them 'base_x (mm)'.")


def _tool_at(arm: Arm, angles: Floats) -> Floats:
    beyond = np.maximum(arm.column("limits.lower") - angles, angles - arm.column("limits.upper"))
    for row, joint in np.argwhere(beyond > _PAST_THE_STOP)[:1]:
        name = list(arm.joints)[joint]
        raise InputError(
            f"at point {row + 1}, {name} is at {angles[row, joint]:.3g} rad, outside its range. "
            f"For degrees, head the column '{name} (deg)'."
        )
    return Kinematics(arm).tool(angles)
