"""The messages of a ROS 1 bag, read from the front, so that one with no index gives them too."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from robopg.errors import InputError
from robopg.logs.batch import Batch, Channel, gather, gathered
from robopg.logs.unpacking import LARGEST_CHUNK, Allowance, damaged
from robopg.meter import Meter

_MAGIC = b"#ROSBAG V2.0\n"
_LENGTH = struct.Struct("<I")
_MESSAGE, _BAG, _CHUNK, _CONNECTION = b"\x02", b"\x03", b"\x05", b"\x07"
_MESSAGE_HEADER = 38
"""The bytes of `op`, `conn` and `time`, in any order."""


class Ros1File:
    def __init__(self, file: BinaryIO, path: Path, progress: Meter) -> None:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise InputError("it is not a ROS bag of version 2.0.")
        self._file, self._allowance, self._size = file, Allowance(path), os.fstat(file.fileno()).st_size
        self.channels: dict[int, Channel] = {}
        self.finished, self._progress = False, progress

    def batches(self) -> Iterator[Batch]:
        try:
            for data, starts in gathered(self._chunks()):
                channel, time, at = np.zeros_like(starts), np.zeros_like(starts), starts + 4
                for _ in range(3):
                    size = gather(data, at, "<u4")
                    channel[size == 9] = gather(data, at[size == 9] + 9, "<u4")
                    stamp = gather(data, at[size == 13] + 9, "<u8")
                    time[size == 13] = (stamp & 0xFFFFFFFF) * 10**9 + (stamp >> 32)
                    at += 4 + size
                if (at != starts + 4 + _MESSAGE_HEADER).any():
                    raise damaged()
                yield Batch(data, channel, time, at + 4, at + 4 + gather(data, at, "<u4"))
                self._progress(self._file.tell() / self._size)
        except (struct.error, IndexError, KeyError, UnicodeError) as error:
            raise damaged() from error

    def _block(self) -> tuple[bytes, bool]:
        """What a length announces, and whether all of it is there."""
        length = self._file.read(4)
        body = self._file.read(min(size := int.from_bytes(length, "little"), self._size))
        return body, len(length) == 4 and len(body) == size

    def _chunks(self) -> Iterator[tuple[bytes, list[int]]]:
        index = None
        while self._file.tell() != index:
            head, whole = self._block()
            if not whole or not head:
                break
            header, (body, whole) = _fields(head), self._block()
            if header["op"] == _BAG and whole:
                if header.get("encryptor"):
                    raise InputError("it is encrypted: run rosbag decrypt.")
                index = int.from_bytes(header["index_pos"], "little")
            elif header["op"] == _CHUNK:
                if not any(header["size"]):  # it was open at the crash, so it runs to the end
                    body, whole = body + self._file.read(LARGEST_CHUNK), False
                data = self._allowance.unpacked(body, header["compression"].decode())
                yield data, self._walk(data, whole)
        self.finished = self._file.tell() == index
        if not self.finished and index and index <= self._size:
            raise damaged()

    def _walk(self, data: bytes, whole: bool) -> list[int]:
        """Where the messages start. Connections are noted."""
        starts: list[int] = []
        at, end, length, holds = 0, len(data), _LENGTH.unpack_from, data.find
        while at + 8 <= end:
            (size,) = length(data, at)
            body = at + 8 + size
            if body > end or (after := body + length(data, body - 4)[0]) > end or not size:
                break
            if size == _MESSAGE_HEADER and holds(b"\x04\0\0\0op=\x02", at, body) > 0:
                starts.append(at)
            elif (header := _fields(data[at + 4 : body - 4]))["op"] == _CONNECTION:
                about, topic = _fields(data[body:after]), header["topic"].decode()
                channel = Channel(topic, about["type"].decode(), "ros1", about["message_definition"], "ros1msg")
                self.channels[int.from_bytes(header["conn"], "little")] = channel
            elif header["op"] == _MESSAGE:
                raise damaged()
            at = after
        if whole and at != end:
            raise damaged()
        return starts


def _fields(header: bytes) -> dict[str, bytes]:
    fields, at = {}, 0
    while at < len(header):
        end = at + 4 + _LENGTH.unpack_from(header, at)[0]
        name, _, value = header[at + 4 : end].partition(b"=")
        fields[name.decode()] = value
        at = end
    return fields
