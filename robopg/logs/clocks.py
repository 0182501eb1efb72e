"""The time of each row, in seconds."""

from typing import Any

import numpy as np

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.logs.mapping import PER_SECOND, LogMapping
from robopg.logs.naming import says_commanded, words_of
from robopg.logs.sheet import Numbers, Sheet, UnmappedError, listed

_TIME = ("time", "timestamp", "times", "timestamps", "t", "stamp", "ts", "elapsed", "datetime", "date", "zeit")
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us µs μs usec micros microsecond microseconds",
    "ns": "ns nsec nsecs nanos nanosec nanosecond nanoseconds",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_UNIX = 3e8, 5e9
"""Seconds that can only be a date: 1979 to 2128."""
_DAYS = 30_000, 80_000
_SAME_CLOCK = 50_000_000
"""ns. Two publishers whose stamps differ by more, against the recorder's clock, have clocks of their own."""


def time_column(sheet: Sheet, commanded: bool = False) -> str | None:
    """Commands may have one of their own, such as `cmd_time`."""

    def rank(name: str) -> tuple[bool, int, int]:
        words = [word for word in words_of(name) if word not in _UNITS]
        best = min((_TIME.index(word) for word in words if word in _TIME), default=len(_TIME))
        return says_commanded(name) != commanded, max(len(words), 1), best

    names = [name for name in sheet.columns if name in sheet.dates or (_says_time(name) and name not in sheet.texts)]
    return min(names, key=rank, default=None)


def _says_time(name: str) -> bool:
    words = words_of(name)
    if name.startswith("/") or not words or words[-1].isdecimal() or {"step", "delta", "cycle", "loop"} & set(words):
        return False
    return bool(set(words) & set(_TIME)) or (len(words) == 1 and words[0] in _UNITS)


class Clocks:
    """Times for the sheets of one log. They are the file's own, except that dates count from the first asked for."""

    def __init__(self, mapping: LogMapping, rate: float | None, joint_sheets: list[Sheet], notes: list[str]) -> None:
        self._mapping, self._rate, self._notes = mapping, rate, notes
        self._origin: tuple[Any, int] | None = None
        self._known: dict[tuple[int, str | None], Floats] = {}
        self._behind = _stamps_behind(joint_sheets, mapping.clock, notes)
        self.used: dict[str, str] = {}
        """The time columns, each with its unit."""

    def of(self, sheet: Sheet, column: str | None = None) -> Floats:
        if (id(sheet), column) not in self._known:
            self._known[id(sheet), column] = self._read(sheet, column)
        return self._known[id(sheet), column]

    def _read(self, sheet: Sheet, column: str | None) -> Floats:
        if sheet.received is not None and column is None:
            if self._behind is None:
                return self._seconds(sheet.received, 10**9)
            behind = _behind(sheet)
            own = self._mapping.clock == "stamp" or (behind is not None and abs(behind - self._behind) < _SAME_CLOCK)
            stamps = sheet.stamps if own and sheet.stamps is not None else sheet.received - self._behind
            return self._seconds(stamps, 10**9)
        column = column or self._mapping.time or time_column(sheet)
        if self._rate and (column is None or (self._mapping.time_unit is None and _counts_rows(sheet, column))):
            self._notes.append(f"There is no time column, so rows were taken to be {self._rate:g} a second.")
            return np.arange(sheet.rows) / self._rate
        if column not in sheet.columns or column in sheet.texts:
            lack = f"there is no time column {column!r}" if column else "no column is named as time"
            names = list(sheet.columns)
            raise UnmappedError(f"{lack}: give --time COLUMN or --rate HZ. It has: {listed(names, 30)}.", names)
        self.used[column] = self._unit(sheet, column)
        time, words = self._seconds(sheet[column], PER_SECOND[self.used[column]]), words_of(column)
        for other in sheet.columns if self.used[column] == "s" and words and words[-1] in _UNITS else ():
            *start, last = words_of(other) or [""]
            if (
                start == words[:-1]
                and _UNITS.get(last) == "ns"
                and not (sheet[column] % 1).any()
                and sheet[other].max() < 1e9
            ):
                time += sheet[other] / 1e9  # a ROS stamp, in its two parts
        return time

    def _seconds(self, ticks: Numbers, per_second: int) -> Floats:
        ticks = ticks.astype(np.int64 if ticks.dtype.kind in "iu" else np.float64, copy=False)
        if self._origin is None:
            first = ticks[np.isfinite(ticks).argmax()]
            self._origin = first if first / per_second > _UNIX[0] else np.int64(0), per_second
        origin, unit = self._origin
        return (ticks - origin) / per_second if unit == per_second else ticks / per_second - origin / unit

    def _unit(self, sheet: Sheet, column: str) -> str:
        words = words_of(column)
        stated = "s" if column in sheet.dates else next((_UNITS[word] for word in words if word in _UNITS), None)
        if unit := stated or self._mapping.time_unit:
            return unit
        ticks = sheet[column][:100_000].astype(np.float64)
        ticks = ticks[np.isfinite(ticks)]
        steps = np.diff(ticks)
        if not (steps > 0).any():
            return "s"
        step, middle = float(np.median(steps[steps > 0])), float(np.median(ticks))
        dated = [unit for unit, count in PER_SECOND.items() if _UNIX[0] < middle / count < _UNIX[1] and step < count]
        if dated and np.ptp(ticks) < middle / 100:
            unit = dated[0]
        elif _DAYS[0] < middle < _DAYS[1] and step < 1e-4:
            raise InputError(f"{column!r} looks like a spreadsheet's days: save it as dates, or give --time-unit s.")
        elif self._rate:
            unit = min(PER_SECOND, key=lambda unit: abs(np.log(step / PER_SECOND[unit] * (self._rate or 1))))
        elif step == 1:
            raise InputError(f"{column!r} goes up by 1 a row, which may be s, ms or a count: give --time-unit.")
        else:
            unit = next((unit for unit, count in PER_SECOND.items() if step < count), "ns")
        if unit != "s":
            rate = PER_SECOND[unit] / step
            self._notes.append(f"{column!r} was taken to be in {unit}, which gives {rate:.4g} Hz: or give --time-unit.")
        return unit


def _counts_rows(sheet: Sheet, column: str) -> bool:
    plain = column in sheet.columns and column not in sheet.dates and not _UNITS.keys() & words_of(column)
    return plain and sheet.rows > 1 and bool((np.diff(sheet[column]) == 1).all())


def _behind(sheet: Sheet) -> int | None:
    """How far a topic's stamps are behind the recorder's clock, ns. None if they are no clock."""
    if sheet.stamps is None or sheet.received is None or not sheet.stamps[1:].all():
        return None
    steps = np.diff(sheet.stamps)
    if len(steps) and (np.mean(steps == 0) > 0.75 or np.sum(steps < -_SAME_CLOCK) > 1 + len(steps) / 100):
        return None
    return int(np.median(sheet.received - sheet.stamps))


def _stamps_behind(sheets: list[Sheet], choice: str | None, notes: list[str]) -> int | None:
    """`_behind` for the measurement, or None if the recorder's clock is the one to use."""
    if sheets[0].received is None or choice == "received":
        return None
    behind = [_behind(sheet) for sheet in sheets]
    if choice == "stamp":
        if sheets[0].stamps is None:
            raise InputError(f"{sheets[0].topic} has no stamps, and the mapping asks for them.")
        return behind[0] or 0
    for sheet, own in zip(sheets, behind, strict=True):
        if own is None or abs(own - (behind[0] or 0)) >= _SAME_CLOCK:
            notes.append(f"Times are the recorder's, since {sheet.topic} has no stamps on the others' clock.")
            return None
    return behind[0]
