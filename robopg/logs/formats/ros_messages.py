"""ROS messages of any type as columns. All messages of a batch are decoded together, a field at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from rosbags.interfaces import Nodetype

from robopg.arrays import Integers
from robopg.logs.batch import Batch, distinct, gather
from robopg.logs.formats.ros_types import Types
from robopg.logs.sheet import Numbers

_BYTES = {"bool": "u1", "byte": "u1", "char": "u1", "octet": "u1"}
_LONGEST = 256
"""A longer list is a picture, a map or the like, and is passed over."""
_OWN_NAME = ("child_frame_id", "name")


class LayoutError(ValueError):
    """The messages are not of this type."""


class Leaf(NamedTuple):
    """A number that some of the messages have."""

    owner: str
    """The joint, frame or model that it belongs to, with a slash, or nothing."""
    path: str
    rows: Integers
    values: Numbers


class Texts(NamedTuple):
    known: list[str]
    codes: Integers
    """For every message of the batch."""


class Names(NamedTuple):
    """A list of names, which says whose the items of later lists are."""

    sizes: Integers
    each: list[Texts]


class Decoder:
    def __init__(self, batch: Batch, types: Types, cdr: bool) -> None:
        self._data, self._types, self._cdr = batch.data, types, cdr
        self._start, self._end, self._order = batch.start + 4 * cdr, batch.end, "<"
        self._at = self._start.copy()
        if cdr:
            kinds = gather(batch.data, batch.start, ">u2")
            if kinds[0] > 1 or (kinds != kinds[0]).any():
                raise LayoutError
            self._order = "<" if kinds[0] else ">"

    def decode(self, name: str) -> list[Leaf]:
        leaves = self._message(name, np.arange(len(self._at)), None)
        if (self._end - self._at > 3).any():
            raise LayoutError
        return leaves

    def _take(self, rows: Integers, size: int, count: Any = 1) -> Integers:
        """Steps over `count` values of `size` bytes, and returns where they start."""
        own = slice(None) if len(rows) == len(self._at) else rows
        at = self._at[own].copy()
        if self._cdr and size > 1:
            at += ((self._start[own] - at) & (size - 1)) * (count > 0)
        self._at[own] = after = at + size * count
        if (after > self._end[own]).any():
            raise LayoutError
        return at

    def _count(self, rows: Integers) -> Integers:
        return gather(self._data, self._take(rows, 4), f"{self._order}u4").astype(np.int64)

    def _texts(self, rows: Integers) -> Texts:
        start = self._take(rows, 1, size := self._count(rows))
        known, found = distinct(self._data, start, start + size)
        codes = np.zeros(len(self._at), np.int64)
        codes[rows] = found
        return Texts(known, codes)

    def _message(self, name: str, rows: Integers, names: Names | None, listed: bool = False) -> list[Leaf]:
        leaves, own_name = [], None
        for field, (node, detail) in self._types[name][1]:
            if field == "structure_needs_at_least_one_member" and not self._cdr:
                continue
            if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
                item, size = detail
                count = np.full(len(rows), size) if node == Nodetype.ARRAY else self._count(rows)
                if (count > self._end[rows] - self._at[rows]).any():
                    raise LayoutError
                if item[0] == Nodetype.BASE and item[1][0] == "string" and field.endswith(("name", "names")):
                    names = Names(np.zeros_like(self._at), [self._texts(own) for _, own in _items(rows, count)])
                    names.sizes[rows] = count
                else:
                    leaves += self._list(field, item, rows, count, names)
            elif listed and field in _OWN_NAME and node == Nodetype.BASE and detail[0] == "string":
                own_name = self._texts(rows)
            else:
                leaves += self._value(field, (node, detail), rows, names)
        return leaves if own_name is None else _owned(leaves, own_name)

    def _value(self, path: str, kind: Any, rows: Integers, names: Names | None, listed: bool = False) -> list[Leaf]:
        node, detail = kind
        if node == Nodetype.NAME:
            leaves = self._message(detail, rows, names, listed)
            return [leaf._replace(path=f"{path}/{leaf.path}") for leaf in leaves]
        if detail[0] == "string":
            self._take(rows, 1, self._count(rows))
            return []
        dtype = self._dtype(detail[0])
        return [Leaf("", path, rows, gather(self._data, self._take(rows, dtype.itemsize), dtype))]

    def _dtype(self, name: str) -> np.dtype[Any]:
        return np.dtype(self._order + np.dtype(_BYTES.get(name, name)).str[1:])

    def _list(self, field: str, item: Any, rows: Integers, count: Integers, names: Names | None) -> list[Leaf]:
        if item[0] == Nodetype.BASE and item[1][0] != "string" and count.max() > _LONGEST:
            self._take(rows, self._dtype(item[1][0]).itemsize, count)
            return []
        leaves = []
        named = names is not None and field != "points" and bool(((count == names.sizes[rows]) | (count == 0)).all())
        for index, own in _items(rows, count):
            found = self._value(field, item, own, None if named else names, listed=True)
            if named and names:
                leaves += _owned(found, names.each[index])
            elif index < _LONGEST:
                by_name = field != "points" and any(leaf.owner for leaf in found)
                path = field if by_name else f"{field}[{index}]"
                leaves += [leaf._replace(path=path + leaf.path.removeprefix(field)) for leaf in found]
        return leaves


def _items(rows: Integers, count: Integers) -> Iterator[tuple[int, Integers]]:
    """Each place in a list, and the messages whose list is that long."""
    shortest = count.min()
    for index in range(count.max()):
        yield index, rows if index < shortest else rows[count > index]


def _owned(leaves: list[Leaf], owners: Texts) -> list[Leaf]:
    if len(owners.known) == 1:
        return [leaf._replace(owner=f"{owners.known[0]}/{leaf.owner}") for leaf in leaves]
    parts = []
    for owner, path, rows, values in leaves:
        order = np.argsort(codes := owners.codes[rows], kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            parts.append(Leaf(f"{owners.known[codes[own[0]]]}/{owner}", path, rows[own], values[own]))
    return parts
