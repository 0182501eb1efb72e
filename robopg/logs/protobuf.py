"""Protobuf fields out of many messages at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robopg.arrays import Floats, Integers
from robopg.errors import InputError
from robopg.logs.batch import gather

_VARINT, _DOUBLE, _SIZED = 0, 1, 2
_FIXED_SIZES = np.array([0, 8, 0, -1, -1, 4, -1, -1])
_MOST_FIELDS = 1024


class Field(NamedTuple):
    """Each time that it occurs: in which message, and where its bytes are."""

    rows: Integers
    start: Integers
    end: Integers


class Messages:
    def __init__(self, data: bytes, start: Integers, end: Integers) -> None:
        self._data, self._bytes, self.count = data, np.frombuffer(data, np.uint8), len(start)
        self._found: dict[int, list[Field]] = {}
        try:
            for tag, field in self._fields(start, end):
                self._found.setdefault(tag, []).append(field)
        except IndexError as error:
            raise _undecodable() from error

    def _fields(self, at: Integers, end: Integers) -> Iterator[tuple[int, Field]]:
        """Every message's first field, then every second one, and so on."""
        rows = np.arange(len(at))
        for _ in range(_MOST_FIELDS):
            if not (more := at < end).all():
                rows, at, end = rows[more], at[more], end[more]
            if not len(rows):
                return
            tags, start = self._varints(at)
            at = np.empty_like(at)
            alike = (tags == tags[0]).all()
            for tag in tags[:1].tolist() if alike else np.unique(tags).tolist():
                own = slice(None) if alike else np.flatnonzero(tags == tag)
                first, at[own] = self._extent(tag & 7, start[own])
                yield tag, Field(rows[own], first, at[own])
            if (at > end).any() or (at < start).any():
                break
        raise _undecodable()

    def _extent(self, kind: int, start: Integers) -> tuple[Integers, Integers]:
        if kind not in (_VARINT, _SIZED):
            return start, start + _FIXED_SIZES[kind]
        number, after = self._varints(start)
        return (start, after) if kind == _VARINT else (after, after + number)

    def _varints(self, at: Integers) -> tuple[Integers, Integers]:
        byte = self._bytes[at]
        number, after, rows = (byte & 127).astype(np.int64), at + 1, np.flatnonzero(byte > 127)
        for shift in range(7, 64, 7):
            if not len(rows):
                break
            byte = self._bytes[after[rows]]
            number[rows] |= (byte & 127).astype(np.int64) << shift
            after[rows] += 1
            rows = rows[byte > 127]
        return number, after

    def field(self, number: int, kind: int = _SIZED) -> Field:
        found = self._found.get(number << 3 | kind, [Field(*np.empty((3, 0), np.int64))])
        if len(found) == 1:
            return found[0]
        rows, start, end = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(rows, kind="stable")
        return Field(rows[order], start[order], end[order])

    def double(self, number: int) -> Floats:
        rows, start, _ = self.field(number, _DOUBLE)
        value = np.zeros(self.count)
        value[rows] = gather(self._data, start, "<f8")
        return value

    def unsigned(self, number: int) -> Integers:
        rows, start, _ = self.field(number, _VARINT)
        value = np.zeros(self.count, np.int64)
        value[rows] = self._varints(start)[0]
        return value

    def signed(self, number: int) -> Integers:
        """A `sint64`."""
        value = self.unsigned(number)
        return value >> 1 ^ -(value & 1)

    def integers(self, number: int, size: int, name: str) -> Integers:
        """As `doubles`, of unsigned integers."""
        (rows, at, end), columns = self.field(number), list[Integers]()
        while len(columns) < size and (at < end).all() and (self._bytes[end - 1] < 128).all():
            column, at = self._varints(at)
            columns.append(column)
        if len(columns) < size or (at != end).any() or not np.array_equal(rows, np.arange(self.count)):
            raise _wrong_size(name, size)
        return np.column_stack(columns)

    def doubles(self, number: int, size: int, name: str) -> Floats:
        """(messages, size), of a list that each must have."""
        rows, start, end = self.field(number)
        if not np.array_equal(rows, np.arange(self.count)) or (end - start != 8 * size).any():
            raise _wrong_size(name, size)
        return gather(self._data, start, f"V{8 * size}").view("<f8").reshape(-1, size)

    def inner(self, number: int) -> tuple[Integers, "Messages"]:
        """The messages in a field, and which of these each is in."""
        rows, start, end = self.field(number)
        return rows, Messages(self._data, start, end)


def _wrong_size(name: str, size: int) -> InputError:
    return InputError(f"a message's {name} does not have {size} values.")


def _undecodable() -> InputError:
    return InputError("it is damaged: one of its messages cannot be decoded.")
