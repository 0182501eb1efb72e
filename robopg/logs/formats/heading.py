"""The top of a text table: what parts its cells, which line names them, and where the numbers begin."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from robopg.logs.sheet import MalformedError, UnmappedError

EMPTY = ("", "-", "--", "?", "na", "n/a", "#n/a", "null", "none", "nil")
NUMBER = r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf|infinity))"
CLOCK = (
    r"^(?:(?P<day>.*?\d{4}|\d.*?\d)[ T,_]+)??(?:(?P<h>\d{1,2}):)?(?P<m>\d{1,2}):(?P<s>\d\d(?:[.,]\d+)?)"
    r" ?(?P<half>[AaPp][Mm])? ?(?:Z|UTC|(?P<zone>[-+]\d\d):?(?P<minutes>\d\d)?)?$"
)
SPACE = " "
COMMENT = ("#", "%", "//")
_DECIMAL, _GROUPED = r"[-+−]?\d*{}\d+(?:[eE].*)?", r"[-+−]?[1-9]\d?\d?{}\d\d\d"
_SPACED = r"[-+−]?\d{1,3}(?:[\s']\d{3})+(?:[.,]\d+)?"
_VALUE = re.compile(rf"{NUMBER}|{_SPACED}|[\[(]\s*{NUMBER}(?:[,;\s].*)?[\])]|{CLOCK}")
_UNIT = re.compile(r"[\[(]?(?:[mµun]?s|sec|(?:rad|deg|°)(?:/s)?|radians|degrees|n[ ·*.]?m|m|mm|rpm|-|)[\])]?", re.I)


class Heading(NamedTuple):
    delimiter: str
    names: list[str]
    """Where there is no header, the columns' numbers from 1."""
    first: int
    """The index of the first line of data."""
    decimal_comma: bool


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACE:
        return line.split()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def is_data(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in EMPTY]
    values = sum(bool(_VALUE.fullmatch(cell[:4096].strip("'"))) for cell in present)
    return values > 0 and 2 * values >= len(present) - 1 and not cells[0].startswith(COMMENT)


def heading(lines: list[str], header_line: int | None) -> Heading:
    delimiter, width = _shape(lines[header_line or 0 :])
    rows = [split(line, delimiter) for line in lines]
    fitting = [index for index, row in enumerate(rows) if len(row) == width and is_data(row)]
    if header_line:
        first, names = header_line, _header(lines[header_line - 1], delimiter)
    else:
        first, names = _top(lines, rows, fitting, delimiter, width)
    if any(names[width:]) or any(any(rows[index][len(names) :]) for index in fitting if index >= first):
        raise _misfit(names, width)
    names, body = [*names, *[""] * width][:width], [rows[index] for index in fitting if index >= first]
    commas, points = (_decimals(mark, names, body, delimiter) for mark in ",.")
    return Heading(delimiter, names, first, decimal_comma=commas > points)


def _decimals(mark: str, names: list[str], body: list[list[str]], delimiter: str) -> int:
    """How many numbers have this as their decimal mark. An error if it may as well part thousands in all of them."""
    decimal, grouped = (re.compile(it.format(re.escape(mark))) for it in (_DECIMAL, _GROUPED))
    marked = [cell for row in body for cell in row if decimal.fullmatch(cell)]
    for name, column in (
        zip(names, zip(*body, strict=True), strict=False) if all(map(grouped.fullmatch, marked)) else ()
    ):
        # Where commas are decimal, spreadsheets part cells with semicolons. And none writes 850 beside 1.109.
        odd = (mark == "," and delimiter != ";") or any(re.fullmatch(r"[-+−]?[1-9]\d\d", cell) for cell in column)
        if odd and (cell := next(filter(grouped.fullmatch, column), None)):
            doubt = f"{name!r} has {cell!r}, which may be {cell.replace(mark, '')} or {cell.replace(mark, '.')}"
            raise MalformedError(f"{doubt}: save it with decimal points and no thousands separators.", names)
    return len(marked)


def _shape(lines: list[str]) -> tuple[str, int]:
    """The delimiter that makes most lines rows of numbers, and how many cells those have."""
    shapes = []
    for delimiter in ("\t", ";", "|", ",", SPACE):
        rows = [row for line in lines[-200:] if is_data(row := split(line, delimiter))]
        if rows:
            width, count = Counter(map(len, rows)).most_common(1)[0]
            clean = sum(bool(_VALUE.fullmatch(cell[:4096])) for cell in rows[len(rows) // 2]) / width
            # With decimal commas, a comma also cuts every line alike, but into cells that are no numbers.
            shapes.append((width > 1 and count >= len(rows) / 2, delimiter in "\t;|", clean, count, delimiter, width))
    if not shapes:
        raise UnmappedError("it has no rows of numbers.")
    return max(shapes, key=lambda shape: shape[:4])[4:]


def _top(lines: list[str], rows: list[list[str]], data: list[int], delimiter: str, width: int) -> tuple[int, list[str]]:
    """A title may have numbers too, so the header is the last full line of names with data below it."""
    units: list[str] = []
    for index in reversed(range(data[min(len(data) // 2, 20)])):
        names = _header(lines[index], delimiter)
        while len(names) > width and not names[-1]:
            names.pop()
        if is_data(names) or not (width + 1) // 2 <= sum(map(bool, names)) or len(names) > width:
            continue
        if all(_UNIT.fullmatch(name) for name in names):
            units = names
        elif sum(map(bool, names)) >= sum(map(bool, rows[next(row for row in data if row > index)])) - 1:
            first = next(row for row in range(index + 1, len(rows)) if is_data(rows[row]))
            units = [f" [{unit}]" if (unit := text.strip("[]()-")) else "" for text in (*units, *[""] * width)]
            return first, [name and name + unit for name, unit in zip(names, units, strict=False)]
    above = [row for row in rows[: data[0]] if len(row) > 1 and all(row) and not row[0].startswith(COMMENT)]
    if above and delimiter != SPACE:
        raise _misfit(above[-1], width)
    numbered = width > 2 and rows[data[0]] == [str(number) for number in range(width)]  # as pandas heads an array
    return data[0] + numbered, [str(number + 1) for number in range(width)]


def _misfit(names: list[str], width: int) -> MalformedError:
    return MalformedError(f"its header has {len(names)} names, and its rows have {width} cells.", names)


def _header(line: str, delimiter: str) -> list[str]:
    line = re.sub(r"^\s*(?:#|%|//)+ *", "", line)
    if delimiter == SPACE:
        return re.findall(r"\S+(?: [\[(][^\s\[(]+[\])])?", line.replace('"', "").replace(",", " "))
    return split(line, delimiter)
