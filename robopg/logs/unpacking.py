"""Decompression that a small file cannot turn into a great deal of memory."""

import bz2
import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
import zstandard

from robopg.errors import InputError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MOST_GROWTH = 500
ALWAYS_ALLOWED = 2**28
LARGEST_CHUNK = 2**30


class Allowance:
    """The bytes that a file may unpack to."""

    def __init__(self, path: Path) -> None:
        self._left = max(ALWAYS_ALLOWED, MOST_GROWTH * path.stat().st_size)
        self._zstd = zstandard.ZstdDecompressor()

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise InputError(f"it would unpack to over {MOST_GROWTH} times its size, which no real log does.")

    def pieces(self, packed: BinaryIO, compression: str) -> Iterator[bytes]:
        """All that unpacks before the end, or before a cut."""
        stream: Any
        if compression == "zstd":
            stream = self._zstd.stream_reader(packed, read_size=2**20, read_across_frames=True)
        elif compression in ("lz4", "bz2"):
            stream = lz4.frame.open(packed) if compression == "lz4" else bz2.BZ2File(packed)
        else:
            raise InputError(f"it is compressed with {compression!r:.40}, not zstd, lz4 or bz2.")
        try:
            with suppress(EOFError):
                while piece := stream.read1(2**18):
                    self.spend(len(piece))
                    yield piece
        except (zstandard.ZstdError, RuntimeError, OSError) as error:
            raise damaged() from error

    def unpacked(self, packed: bytes, compression: str) -> bytes:
        if compression in ("", "none"):
            return packed
        pieces, size = [], 0
        for piece in self.pieces(io.BytesIO(packed), compression):
            pieces.append(piece)
            if (size := size + len(piece)) > LARGEST_CHUNK:
                raise InputError(f"a chunk in it unpacks to over {LARGEST_CHUNK >> 20} MiB.")
        return b"".join(pieces)


class DamageError(InputError):
    """Its message does not name the file yet."""


def damaged() -> DamageError:
    return DamageError("it is damaged: a checksum or a length in it is wrong. Copy it again.")
