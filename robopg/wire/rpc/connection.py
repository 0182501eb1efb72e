"""One client's connection, as a server sees it: bytes in, calls out."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

from h2 import events
from h2.exceptions import ProtocolError

from robopg.wire.address import TcpAddress, is_loopback
from robopg.wire.rpc.call import LARGEST_REQUEST, Call
from robopg.wire.rpc.link import CREDIT, Link
from robopg.wire.rpc.roles import Peer, Role
from robopg.wire.rpc.site import Site
from robopg.wire.rpc.status import Code, Refusal, Status
from robopg.wire.rpc.tls import Session

MOST_UNREAD = 8 * LARGEST_REQUEST
"""Bytes, over all of a connection's calls."""
_TURN = 2**12
"""Bytes taken in before other connections have their turn: some twenty calls, and a few milliseconds."""
_TIMEOUT = re.compile(rb"(\d{1,9})([HMSmun])")
_SECONDS = {b"H": 3600, b"M": 60, b"S": 1, b"m": 1e-3, b"u": 1e-6, b"n": 1e-9}


def peer_of(transport: asyncio.Transport) -> Peer:
    """With no certificate, a client on this computer may do anything, and one from elsewhere not change policies."""
    match transport.get_extra_info("peername"):
        case (str(host), int(port), *_):
            address = TcpAddress(f"[{host}]" if ":" in host else host, port)
            return Peer(str(address), "", Role.ADMIN if is_loopback(host) else Role.OPERATOR)
        case None:  # it has hung up already
            return Peer("unknown", "", None)
    return Peer("unix", "", Role.ADMIN)


class Connection(asyncio.Protocol):
    def __init__(self, site: Site, session: Session | None = None) -> None:
        """`session` has finished its handshake."""
        self.link = Link(client=False)
        self.calls: dict[int, Call] = {}
        self.congested = False
        """Whether the client has stopped reading its socket."""
        self.held: set[Call] = set()
        """The calls that wait for their client to read."""
        self.site, self._session = site, session
        self._silences = 0
        self._backlog = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.peer = peer_of(self._transport)
        if self._session:
            self.peer = Peer(self.peer.address, *self._session.identity())
        if self.site.admit(self):
            self.flush()
        else:
            self._transport.abort()  # with no greeting, so that a gRPC client backs off

    def connection_lost(self, _: Exception | None) -> None:
        self.site.connections.pop(self, None)
        self._drop_calls()
        self.link.release()

    def pause_writing(self) -> None:
        self.congested = True
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self.congested = False
        self._read_on()
        self._advance(set())

    def data_received(self, data: bytes) -> None:
        self._silences = 0
        if self._transport.is_closing():
            return
        if self._session:
            try:
                data = self._session.open(data)
            except OSError:
                self._transport.abort()
                return
        if len(data) <= _TURN:
            self._take(data)
        else:
            self._backlog = data
            self._transport.pause_reading()
            self.site.queue(self)

    def take_turn(self) -> None:
        if not self._transport.is_closing():
            self._silences = 0
            data, self._backlog = self._backlog[:_TURN], self._backlog[_TURN:]
            if self._backlog:
                self.site.queue(self)
            self._read_on()
            self._take(data)

    def _take(self, data: bytes) -> None:
        try:
            happened = self.link.receive(data)
        except ProtocolError:
            self.close()
            return
        # Nothing is sent until every event is taken in: h2 already knows of a later one that has closed the stream.
        stirred = set()
        for event in happened:
            if isinstance(event, events.DataReceived):
                if call := self.calls.get(event.stream_id):
                    call.receive(event.data, event.flow_controlled_length)
                    stirred.add(call)
                else:
                    self.link.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            elif isinstance(event, events.RequestReceived):
                stirred.add(self._begin(event.stream_id, dict(event.headers)))
            elif isinstance(event, events.StreamEnded) and (call := self.calls.get(event.stream_id)):
                call.receive_end()
                stirred.add(call)
            elif isinstance(event, events.StreamReset) and (call := self.calls.get(event.stream_id)):
                call.drop()
            elif isinstance(event, events.ConnectionTerminated):
                self.close()
                return
        self._advance(stirred)

    def flush(self) -> None:
        if (data := self.link.data_to_send()) and not self._transport.is_closing():
            self._transport.write(self._session.seal(data) if self._session else data)

    def check_alive(self) -> None:
        """Call this at intervals. A client that is silent for one is pinged, and after another, dropped."""
        self._silences += 1
        if self._silences > 2:
            self.close()
        elif self._silences == 2:
            self.link.ping(bytes(8))
            self.flush()

    def close(self) -> None:
        self.site.connections.pop(self, None)
        self._drop_calls()
        with suppress(ProtocolError):
            self.link.close_connection()  # tells the client which of its calls were never taken
        self.flush()
        if self._transport.get_write_buffer_size():
            self._transport.abort()  # `close` would wait for a client that may never read
        else:
            self._transport.close()

    def _read_on(self) -> None:
        if not (self.congested or self._backlog):
            self._transport.resume_reading()

    def _begin(self, stream: int, headers: Mapping[bytes, bytes]) -> Call:
        method = self.site.methods.get(headers.get(b":path", b""))
        call = self.calls[stream] = Call(self, stream, method, headers.get(b"grpc-encoding", b"identity"))
        if timeout := _TIMEOUT.fullmatch(headers.get(b"grpc-timeout", b"")):
            seconds, late = int(timeout[1]) * _SECONDS[timeout[2]], Status(Code.DEADLINE_EXCEEDED)
            call.when_over.append(asyncio.get_running_loop().call_later(seconds, call.end, late).cancel)
        return call

    def _advance(self, calls: set[Call]) -> None:
        calls |= self.held
        self.held.clear()
        for call in calls:
            if len(call.unread) > CREDIT and sum(len(each.unread) for each in self.calls.values()) > MOST_UNREAD:
                text = f"This connection has over {MOST_UNREAD} bytes waiting."
                call.end(Status(Code.RESOURCE_EXHAUSTED, text, Refusal.SIZE))
            call.advance()
        self.flush()

    def _drop_calls(self) -> None:
        for call in list(self.calls.values()):
            call.drop()
