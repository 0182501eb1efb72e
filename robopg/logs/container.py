"""The messages of an MCAP file, which may have been cut short."""

import io
import os
import struct
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

from robopg.errors import InputError
from robopg.logs.batch import Batch, Channel, gather, gathered
from robopg.logs.unpacking import Allowance, DamageError, damaged
from robopg.meter import Meter, unmetered

_RECORD = struct.Struct("<BQ")
_CHUNK = struct.Struct("<QQQII")
_MESSAGE = np.dtype([("opcode", "u1"), ("size", "<i8"), ("channel", "<u2"), ("sequence", "<u4"), ("time", "<i8")])
_BEFORE_DATA = _MESSAGE.itemsize + 8


class McapFile:
    def __init__(self, file: BinaryIO, path: Path, progress: Meter = unmetered) -> None:
        self._file, self._path, self._progress = file, path, progress
        start = file.read(len(MCAP0_MAGIC))
        if start != MCAP0_MAGIC:
            raise InputError(f"{path} is {'not an MCAP file' if start else 'empty'}.")
        last = file.seek(-len(MCAP0_MAGIC), os.SEEK_END)
        self.finished = last > 0 and file.read() == MCAP0_MAGIC
        self.channels: dict[int, Channel] = {}
        """Those met so far."""
        self._size, self._schemas = file.tell(), dict[int, records.Schema]()

    def on_topic(self, batch: Batch, topic: str) -> Batch:
        return batch.only(np.isin(batch.channel, [key for key, it in self.channels.items() if it.topic == topic]))

    def begin(self) -> tuple[str | None, bytes, Iterator[Batch]]:
        """The first message's topic and data, if there is one, and then `batches`."""
        batches = (batch for batch in self.batches() if len(batch.start))
        if (first := next(batches, None)) is None:
            return None, b"", batches
        return self.channels[first.channel[0]].topic, next(first.messages()), chain([first], batches)

    def batches(self) -> Iterator[Batch]:
        """Every message that is whole, in the order written."""
        try:
            for data, starts in gathered(self._chunks()):
                heads = gather(data, starts, _MESSAGE)
                channel, ends = heads["channel"].astype(np.int64), starts + _RECORD.size + heads["size"]
                if (ends < starts + _BEFORE_DATA).any() or not np.isin(channel, list(self.channels)).all():
                    raise damaged()
                yield Batch(data, channel, heads["time"], starts + _BEFORE_DATA, ends)
                self._progress(self._file.tell() / self._size)
        except (DamageError, McapError, struct.error, IndexError, UnicodeError, OverflowError) as error:
            raise InputError(f"{self._path}{str(damaged()).removeprefix('it')}") from error
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from error

    def _chunks(self) -> Iterator[tuple[bytes, list[int]]]:
        at = self._file.seek(len(MCAP0_MAGIC))
        allowance, checksum, unindexed = Allowance(self._path), zlib.crc32(MCAP0_MAGIC), 0
        while len(head := self._file.read(_RECORD.size)) == _RECORD.size:
            opcode, size = _RECORD.unpack(head)
            at += _RECORD.size + size
            body, whole = self._file.read(min(size, self._size)), at <= self._size
            if (self.finished and not whole) or not opcode:  # a disk that lost power may leave zeros
                break
            if opcode == Opcode.DATA_END and whole:
                if int.from_bytes(body[:4], "little") not in (0, checksum):
                    raise damaged()
                return
            checksum = zlib.crc32(body, zlib.crc32(head, checksum))
            if opcode == Opcode.MESSAGE_INDEX and whole:
                # A chunk whose opcode is damaged is passed over, and a cut file has no checksum to show it.
                if (unindexed := unindexed - (size - 6) // 16) < 0:
                    raise damaged()
            elif opcode in (Opcode.CHUNK, Opcode.MESSAGE, Opcode.CHANNEL, Opcode.SCHEMA):
                data = _unpacked(body, whole, allowance) if opcode == Opcode.CHUNK else head + body
                starts = self._walk(data, whole)
                unindexed += len(starts)
                yield data, starts
        if self.finished:
            raise damaged()

    def _walk(self, data: bytes, whole: bool) -> list[int]:
        """Where the messages start. Schemas and channels are noted."""
        starts: list[int] = []
        at, end, unpack, add, message = 0, len(data), _RECORD.unpack_from, starts.append, int(Opcode.MESSAGE)
        while at + 9 <= end:
            opcode, size = unpack(data, at)
            if (after := at + 9 + size) > end:
                break
            if opcode == message:
                add(at)
            else:
                self._note(opcode, data[at + 9 : after])
            at = after
        if whole and at != end:
            raise damaged()
        return starts

    def _note(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            schema = records.Schema.read(ReadDataStream(io.BytesIO(body)))
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            new = records.Channel.read(ReadDataStream(io.BytesIO(body)))
            kind = self._schemas.get(new.schema_id) or records.Schema(id=0, data=b"", encoding="", name="")
            self.channels[new.id] = Channel(new.topic, kind.name, new.message_encoding, kind.data, kind.encoding)


def _unpacked(chunk: bytes, whole: bool, allowance: Allowance) -> bytes:
    if not whole and len(chunk) < _CHUNK.size + 16:
        return b""
    *_, size, checksum, letters = _CHUNK.unpack_from(chunk)
    compression = chunk[_CHUNK.size : _CHUNK.size + letters].decode()
    data = allowance.unpacked(chunk[_CHUNK.size + letters + 8 :], compression)
    if whole and (len(data) != size or checksum not in (0, zlib.crc32(data))):
        raise damaged()
    return data
