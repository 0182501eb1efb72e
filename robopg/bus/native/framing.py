"""Frames on the line: a header, a body and a CRC-32, stuffed by COBS so that a zero byte only ever marks a boundary."""

import struct
import zlib
from typing import NamedTuple

VERSION = 1
_HEADER = struct.Struct("<BBI")
_CRC_SIZE, _LONGEST_RUN, _LONGEST_FRAME = 4, 254, 2048


class Frame(NamedTuple):
    kind: int
    sequence: int
    body: bytes = b""
    version: int = VERSION


def encode(frame: Frame) -> bytes:
    data = _HEADER.pack(frame.version, frame.kind, frame.sequence) + frame.body
    # The zero in front ends whatever noise came before, so that noise never costs a whole frame.
    line = bytearray(1)
    for run in (data + zlib.crc32(data).to_bytes(_CRC_SIZE, "little")).split(b"\0"):
        while len(run) >= _LONGEST_RUN:
            line += b"\xff" + run[:_LONGEST_RUN]
            run = run[_LONGEST_RUN:]
        line.append(len(run) + 1)
        line += run
    return bytes(line) + b"\0"


def longest_line(body: int) -> int:
    """The most bytes that a frame with a body of that size takes on the line."""
    size = _HEADER.size + body + _CRC_SIZE
    return size + size // _LONGEST_RUN + 3


def follows(sequence: int, earlier: int) -> bool:
    """Sequence numbers wrap round, as in RFC 1982."""
    return 0 < (sequence - earlier) % 2**32 < 2**31


class Deframer:
    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Frame]:
        """The whole, undamaged frames that end in `data`, which may be cut anywhere."""
        *pieces, partial = (self._partial + data).split(b"\0")
        self._partial = partial[: _LONGEST_FRAME + 1]
        return [frame for piece in pieces if 0 < len(piece) <= _LONGEST_FRAME and (frame := _decode(piece))]


def _decode(piece: bytes) -> Frame | None:
    data, at, size = bytearray(piece), piece[0], len(piece)
    run, spare = at, [0]
    while at < size:
        if run == _LONGEST_RUN + 1:
            spare.append(at)
        run, data[at] = piece[at], 0
        at += run
    for index in reversed(spare):
        del data[index]
    if at != size or len(data) < _HEADER.size + _CRC_SIZE:
        return None
    if zlib.crc32(data[:-_CRC_SIZE]) != int.from_bytes(data[-_CRC_SIZE:], "little"):
        return None
    version, kind, sequence = _HEADER.unpack_from(data)
    return Frame(kind, sequence, bytes(data[_HEADER.size : -_CRC_SIZE]), version)
