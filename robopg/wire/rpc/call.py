"""One call, as a server sees it."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from google.protobuf.message import DecodeError

from robopg.errors import InputError, RobopgError
from robopg.wire.rpc.link import CREDIT
from robopg.wire.rpc.messages import prefixed, take_message
from robopg.wire.rpc.roles import MAY_ASK, Role
from robopg.wire.rpc.status import Code, Refusal, Status

if TYPE_CHECKING:
    from robopg.wire.rpc.connection import Connection

LARGEST_REQUEST = 2**20
_HEADERS = [(b":status", b"200"), (b"content-type", b"application/grpc")]


class Method(NamedTuple):
    handle: Callable[["Call", bytes], None]
    """Given a request, it must not block. It answers, now or later, with `Call.reply` or `Call.end`, or it raises."""
    streaming: bool = False
    """Whether a call has any number of requests, and not just one."""
    roles: tuple[Role, ...] = MAY_ASK
    """Who may call it."""
    begin: Callable[["Call"], None] | None = None
    """Called before any request. It may raise."""


class Call:
    """Its handler gets one request at a time: the next, once the reply to this one is on its way.

    Until then the client's bytes go unacknowledged, so flow control stops one that sends faster than it reads.
    """

    def __init__(self, connection: "Connection", stream: int, method: Method | None, encoding: bytes) -> None:
        self.unread = bytearray()
        self.when_over: list[Callable[[], object]] = []
        """Called once the call has ended, been cancelled, or lost its connection."""
        self._connection, self._link, self._stream = connection, connection.link, stream
        self.peer = connection.peer
        self._method, self._encoding = method, encoding
        self._handle: Callable[[Call, bytes], None] | None = None
        self._streaming = method is not None and method.streaming
        self._unacknowledged = 0
        self._headers = _HEADERS
        self._answering = self._all_received = self._over = False

    @property
    def stalled(self) -> bool:
        """Whether the client has stopped taking replies."""
        return self._connection.congested or self._stream in self._link.waiting

    def reply(self, message: bytes) -> None:
        """Answer the current request. That ends a call which is not streaming."""
        self._queue(message)
        if not self._streaming:
            self.end(Status(Code.OK))
            return
        self._connection.flush()
        self._answering = False
        if self.unread or self._all_received:
            asyncio.get_running_loop().call_soon(self.advance)  # behind every other call's turn

    def notify(self, message: bytes) -> None:
        """Send one of many replies to the current request."""
        self._queue(message)
        self._connection.flush()

    def end(self, outcome: Exception) -> None:
        if not self._over:
            status, site = _status_of(outcome), self._connection.site
            self._link.finish(self._stream, self._headers + status.trailers())
            if status.code:
                site.errors[status.code] += 1
            if status.refusal:
                site.refused(status.refusal, self.peer.address, status.text)
            self.drop()
            self._connection.flush()

    def receive(self, data: bytes, size: int) -> None:
        """`size` is what flow control counts, which includes padding."""
        self.unread += data
        self._unacknowledged += size

    def receive_end(self) -> None:
        self._all_received = True

    def advance(self) -> None:
        """Give the handler the next request, if there is one and its time has come."""
        if self._answering or self._over:
            return
        if self.stalled:
            self._connection.held.add(self)
            return
        try:
            handle = self._handle or self._admit()
            request = take_message(self.unread, LARGEST_REQUEST, self._encoding)
            if self._unacknowledged >= CREDIT and (request is None or not self.unread):
                self._acknowledge()
                self._connection.flush()
            if request is not None:
                self._answering = True
                handle(self, request)
            elif self._all_received:
                whole = self._streaming and not self.unread
                self.end(Status(Code.OK) if whole else InputError("The request is missing, or cut short."))
        except Exception as error:
            self.end(error)

    def drop(self) -> None:
        """Forget the call. Whatever its handler still says goes nowhere."""
        self._over = True
        self.unread.clear()
        self._acknowledge()
        del self._connection.calls[self._stream]
        self._connection.held.discard(self)
        while self.when_over:
            self.when_over.pop()()

    def _admit(self) -> Callable[["Call", bytes], None]:
        if (method := self._method) is None:
            raise Status(Code.UNIMPLEMENTED, "There is no such method.")
        if self.peer.role not in method.roles:
            has = f"{self.peer.name} has the role {self.peer.role}" if self.peer.name else "there is no certificate"
            raise Status(Code.PERMISSION_DENIED, f"This needs {' or '.join(method.roles)}, and {has}.", Refusal.ROLE)
        if method.begin:
            method.begin(self)
        self._handle = method.handle
        return method.handle

    def _queue(self, message: bytes) -> None:
        if self._over:
            return
        if self._headers:
            self._link.send_headers(self._stream, self._headers)
            self._headers = []
        self._link.send(self._stream, prefixed(message))

    def _acknowledge(self) -> None:
        self._link.acknowledge_received_data(self._unacknowledged, self._stream)
        self._unacknowledged = 0


def _status_of(outcome: Exception) -> Status:
    match outcome:
        case Status():
            return outcome
        case DecodeError() | InputError():
            return Status(Code.INVALID_ARGUMENT, str(outcome))
        case RobopgError():
            return Status(Code.FAILED_PRECONDITION, str(outcome))
    logging.getLogger(__name__).error("A call failed.", exc_info=outcome)
    return Status(Code.INTERNAL, f"The server failed: {outcome!r:.400}")
