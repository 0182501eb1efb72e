"""A server's TLS handshakes. Anyone can start one, so they run on a thread of their own, for a quarter of its time."""

import asyncio
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from h2.errors import ErrorCodes

from robopg.wire.rpc.connection import Connection, peer_of
from robopg.wire.rpc.link import Link
from robopg.wire.rpc.site import Site
from robopg.wire.rpc.status import Refusal
from robopg.wire.rpc.tls import Session, tls_failure

MOST_STRANGERS = 256
_TIME_ALLOWED = 5.0
_REST, _LEAST_REST = 3, 5e-4


class Doorway:
    def __init__(self, site: Site, context: ssl.SSLContext) -> None:
        self.site, self.context = site, context
        self.thread = ThreadPoolExecutor(1, "handshakes")
        self.strangers: dict[Stranger, None] = {}
        """Oldest first."""
        self.rested_at = 0.0
        link = Link(client=False)
        link.data_to_send()  # with a greeting, gRPC's clients would count as connected, and try again without end
        link.close_connection(ErrorCodes.INADEQUATE_SECURITY, b"This server needs TLS.")
        self.needs_tls = link.data_to_send()

    def close(self) -> None:
        for stranger in list(self.strangers):
            stranger.leave()
        self.thread.shutdown()


class Stranger(asyncio.Protocol):
    """A connection until it has shown its certificate."""

    def __init__(self, doorway: Doorway) -> None:
        self._doorway = doorway
        self._session: Session | None = None
        self._step: asyncio.Future[bool] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport, strangers = cast(asyncio.Transport, transport), self._doorway.strangers
        self._address = peer_of(self._transport).address
        self._timer = asyncio.get_running_loop().call_later(_TIME_ALLOWED, self._refuse, "It finished no handshake.")
        strangers[self] = None
        if len(strangers) > MOST_STRANGERS:  # the oldest goes, or the silent could keep everyone else out
            next(iter(strangers))._refuse("Too many handshakes are open.", Refusal.CONNECTIONS)

    def connection_lost(self, _: Exception | None) -> None:
        self._forget()

    def data_received(self, data: bytes) -> None:
        if self._session is None and data.startswith(b"PRI "):
            self._transport.write(self._doorway.needs_tls)
            self._refuse("It does not use TLS.")
            return
        self._transport.pause_reading()
        self._step = asyncio.get_running_loop().run_in_executor(self._doorway.thread, self._shake, data)
        self._step.add_done_callback(self._shaken)

    def leave(self) -> None:
        self._forget()
        self._transport.abort()

    def _shake(self, data: bytes) -> bool:
        time.sleep(max(0.0, self._doorway.rested_at - time.monotonic()))
        start = time.thread_time()
        try:
            self._session = self._session or Session(self._doorway.context)
            return self._session.shake(data)
        finally:
            self._doorway.rested_at = time.monotonic() + max(_REST * (time.thread_time() - start), _LEAST_REST)

    def _shaken(self, step: "asyncio.Future[bool]") -> None:
        self._step = None
        if step.cancelled():
            return
        error, session, transport = step.exception(), self._session, self._transport
        if transport.is_closing():
            return
        transport.write(session.seal() if session else b"")
        if error or session is None:
            self._refuse(tls_failure(error) if isinstance(error, ssl.SSLError) else repr(error))
        elif not step.result():
            transport.resume_reading()
        else:
            self._forget()
            connection = Connection(self._doorway.site, session)
            transport.set_protocol(connection)
            transport.resume_reading()
            connection.connection_made(transport)
            connection.data_received(b"")  # what came with the handshake's end

    def _refuse(self, text: str, reason: Refusal = Refusal.CERTIFICATE) -> None:
        self._doorway.site.refused(reason, self._address, text)
        self._forget()
        self._transport.close()

    def _forget(self) -> None:
        self._doorway.strangers.pop(self, None)
        self._timer.cancel()
        if self._step:
            self._step.cancel()
