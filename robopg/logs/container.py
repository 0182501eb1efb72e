"""The messages of an MCAP file, which may have been cut short."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mcap.exceptions import EndOfFile
from mcap.records import Channel, DataEnd, Message, MessageIndex
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC

from robopg.errors import InputError


class McapFile:
    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path = file, path
        start = file.read(len(MCAP0_MAGIC))
        if start != MCAP0_MAGIC:
            raise InputError(f"{path} is {'not an MCAP file' if start else 'empty'}.")
        last = file.seek(-len(MCAP0_MAGIC), os.SEEK_END)
        self.finished = last > 0 and file.read() == MCAP0_MAGIC

    def messages(self) -> Iterator[tuple[str, bytes]]:
        """Each message's topic and data, in the order written, from every chunk that is whole."""
        self._file.seek(0)
        topics: dict[int, str] = {}
        unindexed = 0
        try:
            for record in StreamReader(self._file, validate_crcs=True).records:
                if isinstance(record, Message):
                    unindexed += 1
                    yield topics[record.channel_id], record.data
                elif isinstance(record, MessageIndex):
                    # mcap passes over a chunk whose opcode is damaged, and a cut file has no checksum to show it.
                    unindexed -= len(record.records)
                    if unindexed < 0:
                        break
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, DataEnd):
                    return
        except (EndOfFile, struct.error):
            if not self.finished:
                return
        except Exception as error:  # wrong bytes fail in mcap, zstd, a text codec or the allocator, with no common base
            raise self._damaged() from error
        raise self._damaged()

    def _damaged(self) -> InputError:
        return InputError(f"{self._path} is damaged: a checksum or a length in it is wrong. Copy it again.")
