"""Text cells as numbers: plain, in lists, or as dates."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robopg.arrays import Floats
from robopg.logs.formats.heading import CLOCK, EMPTY, NUMBER

_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")


class CellError(ValueError):
    def __init__(self, row: int, text: str) -> None:
        self.row, self.text = row, text


def tidied(cells: pa.Array) -> pa.Array:
    """Without the space around them, and null where they say that there is nothing."""
    cells = pc.utf8_trim(cells, " \t\xa0'\"")
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(EMPTY)), None, cells)


def numbers(cells: pa.Array, decimal_comma: bool = False) -> Floats:
    """NaN for an empty cell. `CellError` for the first that is no number."""
    if not decimal_comma:
        with suppress(pa.ArrowInvalid):
            return floats(cells)
    cells = tidied(cells)
    pattern = NUMBER.replace("[.,]", "," if decimal_comma else r"\.")
    if (row := pc.index(pc.match_substring_regex(cells, f"^{pattern}$"), False).as_py()) >= 0:
        raise CellError(row, cells[row].as_py())
    return floats(pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-"))


def floats(cells: pa.Array) -> Floats:
    return pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def lists(cells: pa.Array) -> pa.Array:
    """Of text, from cells such as `[1, 2]`, `(1 2)` or `array('d', [1, 2])`."""
    inside = pc.replace_substring_regex(cells, r"^.*\[|\].*$|^\(|\)$|np\.float\d+\(|\)", "")
    inside = pc.utf8_trim_whitespace(pc.replace_substring_regex(inside, "[,;]", " "))
    return pc.utf8_split_whitespace(pc.if_else(pc.equal(inside, ""), None, inside))


def seconds(cells: pa.Array) -> Floats:
    """From dates with a time, or times of day, counted from the first."""
    parts = pc.extract_regex(cells, CLOCK)
    if (row := pc.index(pc.and_(pc.is_null(parts), pc.is_valid(cells)), True).as_py()) >= 0:
        raise CellError(row, cells[row].as_py())

    def part(name: str) -> Floats:
        return np.nan_to_num(numbers(pc.replace_substring(pc.struct_field(parts, name), ",", ".")))

    half = pc.utf8_lower(pc.struct_field(parts, "half")).fill_null("").to_numpy(zero_copy_only=False)
    hours = np.where(half == "", part("h"), part("h") % 12 + 12 * (half == "pm")) - part("zone")
    whole = 3600 * hours + 60 * (part("m") - np.copysign(part("minutes"), part("zone")))
    days = pc.struct_field(parts, "day").fill_null("").dictionary_encode()
    rows = np.flatnonzero(pc.is_valid(cells).to_numpy(zero_copy_only=False))
    whole += 86400 * _days(days.dictionary.to_pylist())[days.indices.to_numpy()]
    time = np.full(len(cells), np.nan)
    time[rows] = (whole - whole[rows[0]] + (part("s") - part("s")[rows[0]]))[rows]
    if days.dictionary.to_pylist() == [""]:
        time[rows] += 86400 * np.cumsum(np.diff(time[rows], prepend=0) < -43200)  # midnight
    return time.round(9)


def _days(texts: list[str]) -> Floats:
    """Only their differences matter. Of day first and month first, it is the one that keeps them closer together."""
    if sum(map(bool, texts)) < 2:
        return np.zeros(len(texts))
    readings = []
    for form in _DAYS:
        with suppress(ValueError):
            spelt = [re.sub(r"\W+", " ", text or max(texts)) for text in texts]
            readings.append(np.array([datetime.strptime(text, form).toordinal() for text in spelt], np.float64))
    if not readings:
        raise CellError(0, texts[0])
    return min(readings, key=np.ptp)
