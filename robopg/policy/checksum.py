"""A checksum inside the policy file: a flipped bit in a weight still parses, and would move the arm.

The file's last metadata entry is `robopg.sha256`, the SHA-256 of all bytes before that entry. Protocol buffers
concatenate, so the entry is simply appended, and checking it needs no parser.
"""

import hashlib

_KEY = b"robopg.sha256"
# ModelProto.metadata_props (field 14), holding a key (field 1) and a value (field 2) of 64 hex digits.
_ENTRY = bytes([14 << 3 | 2, len(_KEY) + 68, 1 << 3 | 2, len(_KEY), *_KEY, 2 << 3 | 2, 64])


def sealed(model: bytes) -> bytes:
    """A serialised ONNX model, with its checksum."""
    return model + _seal(model)


def verified_digest(data: bytes) -> str | None:
    """The checksum of a sealed file, or None if it has none or does not match it."""
    # No copy, which would hold Python's lock while a server has arms to answer.
    return data[-64:].decode() if data.endswith(_seal(memoryview(data)[: -len(_ENTRY) - 64])) else None


def _seal(model: bytes | memoryview) -> bytes:
    return _ENTRY + hashlib.sha256(model).hexdigest().encode()
