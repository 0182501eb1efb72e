"""Messages within a stream's bytes: each follows a flag for compression, and its length."""

import struct
import zlib

from robopg.wire.rpc.status import Code, Refusal, Status

_PREFIX = struct.Struct(">?I")
_WINDOW_BITS = {b"deflate": zlib.MAX_WBITS, b"gzip": zlib.MAX_WBITS + 16}


def prefixed(message: bytes) -> bytes:
    return _PREFIX.pack(False, len(message)) + message


def take_message(buffer: bytearray, limit: int, encoding: bytes = b"identity") -> bytes | None:
    """Remove the first message from `buffer`, if all of it is there. One over `limit` is refused by its prefix."""
    if len(buffer) < _PREFIX.size:
        return None
    compressed, size = _PREFIX.unpack_from(buffer)
    if size > limit:
        raise _too_large(limit)
    end = _PREFIX.size + size
    if len(buffer) < end:
        return None
    message = bytes(buffer[_PREFIX.size : end])
    del buffer[:end]
    return _inflated(message, limit, encoding) if compressed else message


def _inflated(message: bytes, limit: int, encoding: bytes) -> bytes:
    if encoding not in _WINDOW_BITS:
        raise Status(Code.UNIMPLEMENTED, "The message is compressed, with neither gzip nor deflate.")
    inflater = zlib.decompressobj(_WINDOW_BITS[encoding])
    try:
        message = inflater.decompress(message, limit + 1)
    except zlib.error as error:
        raise Status(Code.INVALID_ARGUMENT, "The compressed message is damaged.") from error
    if len(message) > limit:
        raise _too_large(limit)
    if not inflater.eof:
        raise Status(Code.INVALID_ARGUMENT, "The compressed message is cut short.")
    return message


def _too_large(limit: int) -> Status:
    return Status(Code.RESOURCE_EXHAUSTED, f"The message is larger than the limit of {limit} bytes.", Refusal.SIZE)
