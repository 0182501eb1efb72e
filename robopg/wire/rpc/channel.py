"""A client's connection, which carries one call at a time."""

import select
import socket
import ssl
import threading
import time
from contextlib import suppress
from typing import Self

from h2 import events
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError

from robopg.wire.address import Address, TcpAddress
from robopg.wire.rpc.link import CREDIT, Link
from robopg.wire.rpc.messages import prefixed, take_message
from robopg.wire.rpc.status import Code, Status
from robopg.wire.rpc.tls import Session, Trust, shake_hands, tls_failure

_LARGEST_REPLY = 2**22
_READ = 2**11
"""Bytes at a time. `write` waits while they are parsed, and a control loop must not wait long for a flood."""


class Channel:
    """`start` and `write` never block, and may come before `connect`. `read` blocks, and raises a failure's `Status`.

    One thread connects, reads and closes. Another may `write` and `cancel` meanwhile.
    """

    def __init__(self, address: Address, trust: Trust | None = None) -> None:
        self.connecting = False
        """Whether `connect` is at work, which `cancel` does not cut short."""
        self.turned_away = False
        """Whether the server has said that it never took the call."""
        self._address, self._trust, self._link = address, trust, Link(client=True)
        self._session: Session | None = None
        self._lock, self._poll = threading.Lock(), select.poll()
        self._socket: socket.socket | None = None
        self._unsent, self._unread, self._unacknowledged = b"", bytearray(), 0
        self._stream = 0
        self._ended: Status | None = None
        self._lost: Status | None = None
        """Why the connection ended, as `_ended` says why the call did."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def live(self) -> bool:
        """Whether it is connected, and its call goes on."""
        return self._socket is not None and self._ended is None

    @property
    def congested(self) -> bool:
        """Whether the server has stopped taking what is written."""
        with self._lock:  # the reading thread may be in the middle of a write of its own
            return bool(self._unsent or self._link.waiting)

    def connect(self, timeout: float) -> None:
        with self._lock:
            if self._lost:
                return
            self.connecting = True
        deadline, connected = time.monotonic() + timeout, None
        try:
            connected = self._address.connect(timeout)
            session = self._trust and shake_hands(connected, self._trust, self._address, deadline)
            connected.setblocking(False)
            with self._lock:
                self._socket, self._session, self.connecting = connected, session, False
                self._take(b"")  # what came with the handshake's end
                self._flush()
        except (OSError, ValueError, ProtocolError) as error:
            with self._lock:
                self.connecting = False
                self._fail(error)
            if connected:
                connected.close()

    def call(self, path: str, request: bytes, timeout: float | None) -> bytes:
        """A whole call with one request and one reply."""
        deadline = None if timeout is None else time.monotonic() + timeout
        self.start(path)
        self.write(request, last=True)
        reply = self.read(deadline)
        if reply is None or self.read(deadline) is not None:
            raise Status(Code.INTERNAL, "The call did not have exactly one reply.")
        return reply

    def start(self, path: str) -> None:
        """`path` is /SERVICE/METHOD."""
        authority = str(self._address) if isinstance(self._address, TcpAddress) else "localhost"
        headers = {
            ":method": "POST",
            ":scheme": "https" if self._trust else "http",
            ":path": path,
            ":authority": authority,
        }
        headers |= {"te": "trailers", "content-type": "application/grpc"}
        with self._lock:
            self._ended, self.turned_away = self._lost, False
            if not self._lost:
                self._stream = self._link.get_next_available_stream_id()
                self._link.send_headers(self._stream, list(headers.items()))

    def write(self, message: bytes, last: bool = False) -> None:
        """If the call has ended, this does nothing: `read` says why."""
        with self._lock:
            if self._ended is None:
                self._link.send(self._stream, prefixed(message))
                if last:
                    self._link.finish(self._stream)
                self._flush()

    def read(self, deadline: float | None = None) -> bytes | None:
        """The next reply, or None once the call has ended well. `deadline` is on `time.monotonic`."""
        while (message := take_message(self._unread, _LARGEST_REPLY)) is None:
            if self._ended is not None:
                if self._ended.code is Code.OK:
                    return None
                raise self._ended
            assert self._socket is not None
            # While it cannot write it does not read, or its answers to a flood of pings would pile up.
            self._poll.register(self._socket, select.POLLOUT if self._unsent else select.POLLIN)
            left = None if deadline is None else (deadline - time.monotonic()) * 1000
            if left is not None and left <= 0:
                raise Status(Code.DEADLINE_EXCEEDED)
            self._poll.poll(left)
            self._exchange(self._socket)
        return message

    def arrived(self) -> list[bytes]:
        """The replies that have come, with no wait: for a loop that watches the `fileno` of many channels."""
        assert self._socket is not None
        self._exchange(self._socket)
        replies = list(iter(lambda: take_message(self._unread, _LARGEST_REPLY), None))
        if not replies and self._ended is not None:
            raise self._ended
        return replies

    def fileno(self) -> int:
        assert self._socket is not None
        return self._socket.fileno()

    def cancel(self) -> None:
        """Hang up, which also wakes a `read`."""
        with self._lock:
            self._lose(Code.CANCELLED, "")
            if self._socket is not None:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._lock:
            self._lose(Code.CANCELLED, "")
            if self._socket is not None:
                self._socket.close()

    def _exchange(self, connected: socket.socket) -> None:
        with self._lock:
            if not self._unsent:
                self._receive(connected)
            self._flush()

    def _receive(self, source: socket.socket) -> None:
        try:
            if not (data := source.recv(_READ)):
                raise ConnectionError("The server hung up.")
            self._take(data)
        except BlockingIOError:
            pass
        except (OSError, ProtocolError) as error:
            self._fail(error)

    def _take(self, data: bytes) -> None:
        for event in self._link.receive(self._session.open(data) if self._session else data):
            self._note(event)

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.DataReceived):
            self._unread += event.data
            self._unacknowledged += event.flow_controlled_length
            if self._unacknowledged >= CREDIT:
                self._link.acknowledge_received_data(self._unacknowledged, event.stream_id)
                self._unacknowledged = 0
        elif isinstance(event, events.ConnectionTerminated):
            if event.error_code == ErrorCodes.INADEQUATE_SECURITY:
                self._lose(Code.UNAUTHENTICATED, "It needs a certificate: give its folder with --tls.")
            else:
                self.turned_away = not self._stream or self._stream > (event.last_stream_id or 0)
                self._lose(Code.UNAVAILABLE, "The server is going away.")
        elif self._ended is None and getattr(event, "stream_id", None) == self._stream:
            if isinstance(event, events.ResponseReceived | events.TrailersReceived) and event.stream_ended:
                self._ended = Status.of(dict(event.headers))
            elif isinstance(event, events.StreamEnded | events.StreamReset):
                self.turned_away = getattr(event, "error_code", None) == ErrorCodes.REFUSED_STREAM
                self._ended = Status(Code.UNAVAILABLE, "The call ended with no status.")

    def _flush(self) -> None:
        if self._socket is None or self._lost:
            return
        try:
            if data := self._link.data_to_send():
                self._unsent += self._session.seal(data) if self._session else data
            if self._unsent:
                self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent = b""  # `read` reports the broken connection, after whatever the server said last

    def _fail(self, error: Exception) -> None:
        if isinstance(error, ssl.SSLError):
            self._lose(Code.UNAUTHENTICATED, tls_failure(error))
        else:
            self._lose(Code.UNAVAILABLE, str(error))

    def _lose(self, code: Code, text: str) -> None:
        self._lost = self._lost or Status(code, text)
        self._ended = self._ended or self._lost
