"""How a call ends, and the trailers that say so."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum
from string import punctuation
from urllib.parse import quote, unquote_to_bytes

Headers = list[tuple[bytes, bytes]]


class Code(IntEnum):
    """Those of gRPC's status codes that robopg sends or tells apart."""

    OK = 0
    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    UNAUTHENTICATED = 16


class Refusal(StrEnum):
    """The guard or the limit that kept a client out."""

    CERTIFICATE = "certificate"
    ROLE = "role"
    SIZE = "size"
    STREAMS = "streams"
    CONNECTIONS = "connections"
    STOPPING = "stopping"


_CODES = {b"%d" % code: code for code in Code}
_UNESCAPED = " " + punctuation.replace("%", "")


class Status(Exception):
    """Raised by a handler, it ends the call. A client raises it for any ending but OK."""

    def __init__(self, code: Code, text: str = "", refusal: Refusal | None = None) -> None:
        super().__init__(text or code.name)
        self.code, self.text, self.refusal = code, text, refusal

    @classmethod
    def of(cls, trailers: Mapping[bytes, bytes]) -> "Status":
        if b"grpc-status" not in trailers:
            return cls(Code.UNAVAILABLE, "The reply is not gRPC.")
        text = unquote_to_bytes(trailers.get(b"grpc-message", b"")).decode(errors="replace")
        return cls(_CODES.get(trailers[b"grpc-status"], Code.UNKNOWN), text)

    def trailers(self) -> Headers:
        text = [(b"grpc-message", quote(self.text, _UNESCAPED, errors="replace").encode())] if self.text else []
        return [(b"grpc-status", b"%d" % self.code), *text]
