"""Many messages in one buffer, to be decoded together: a Python step for each would take most of the time."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from robopg.arrays import Integers
from robopg.logs.sheet import Numbers

BATCH_BYTES = 2**22


class Channel(NamedTuple):
    topic: str
    type: str
    encoding: str
    """Of the messages: protobuf, cdr, ros1."""
    definition: bytes
    language: str = ""
    """Of the definition: protobuf, ros2msg, ros2idl, ros1msg."""


class Batch(NamedTuple):
    data: bytes
    channel: Integers
    time: Integers
    """When each was recorded, ns."""
    start: Integers
    end: Integers

    def only(self, rows: Numbers) -> "Batch":
        return Batch(self.data, *(part[rows] for part in self[1:]))

    def messages(self) -> Iterator[bytes]:
        return (self.data[start:end] for start, end in zip(self.start.tolist(), self.end.tolist(), strict=True))


def gather(data: bytes, starts: Integers, dtype: DTypeLike) -> Numbers:
    """The value at each of `starts`, which need not be aligned. IndexError if one is past the end."""
    kind = np.dtype(dtype)
    return np.ndarray(max(len(data) - kind.itemsize + 1, 0), kind, data, strides=(1,))[starts]


def gathered(chunks: Iterable[tuple[bytes, list[int]]]) -> Iterator[tuple[bytes, Integers]]:
    """Chunks, each with where its records start, joined until they are worth a call to numpy."""
    pieces, starts, size = [], [], 0
    for data, own in chunks:
        pieces.append(data)
        starts.append(np.array(own, np.int64) + size)
        if (size := size + len(data)) >= BATCH_BYTES:
            yield b"".join(pieces), np.concatenate(starts)
            pieces, starts, size = [], [], 0
    if pieces:
        yield b"".join(pieces), np.concatenate(starts)


def distinct(data: bytes, start: Integers, end: Integers) -> tuple[list[str], Integers]:
    """The different texts between `start` and `end`, and which of them each is. Only 255 bytes of each count."""
    sizes, texts, codes = np.minimum(end - start, 255), list[str](), np.zeros(len(start), np.int64)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        rows = np.flatnonzero(sizes == size)
        found = gather(data, start[rows], f"S{size}") if size else np.zeros(len(rows), "S1")
        known, which = (found[:1], 0) if (found == found[0]).all() else np.unique(found, return_inverse=True)
        codes[rows] = len(texts) + which
        texts += [text.decode(errors="replace") for text in known.tolist()]
    return texts, codes


def batch_of(channel: ArrayLike, time: ArrayLike, messages: Sequence[bytes]) -> Batch:
    sizes = np.fromiter(map(len, messages), np.int64)
    ends = np.cumsum(sizes)
    return Batch(b"".join(messages), np.array(channel, np.int64), np.array(time, np.int64), ends - sizes, ends)


class Store:
    """Arrays that grow where they are, with no second copy at the end."""

    def __init__(self) -> None:
        self._arrays = defaultdict[str, "array[float]"](lambda: array("d"))

    def add(self, name: str, values: Numbers) -> None:
        self._arrays[name].frombytes(np.ascontiguousarray(values, np.float64).reshape(-1).view(np.uint8).data)

    def __getitem__(self, name: str) -> Numbers:
        return np.asarray(self._arrays[name])

    def by_column(self, name: str, width: int) -> Numbers:
        """Takes it out as (rows, width), laid out so that a pass over one column is quick."""
        rows = np.asarray(self._arrays.pop(name, array("d"))).reshape(-1, width)
        columns = np.empty(rows.shape, order="F")
        for start in range(0, len(rows), 4096):  # pieces that stay in the cache
            columns[start : start + 4096] = rows[start : start + 4096]
        return columns

    def names(self) -> list[str]:
        return list(self._arrays)

    def size(self, name: str) -> int:
        return len(self._arrays[name])
