"""What all of a server's connections share."""

import asyncio
import ssl
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from robopg.events import warning
from robopg.wire.rpc.status import Code, Refusal

if TYPE_CHECKING:
    from robopg.wire.rpc.call import Method
    from robopg.wire.rpc.connection import Connection


class Site:
    def __init__(self, tls: ssl.SSLContext | None = None, insecure: bool = False, most_connections: int = 256) -> None:
        """With no `tls`, only an `insecure` one listens off loopback."""
        self.tls, self.insecure, self._most_connections = tls, insecure, most_connections
        self.methods: dict[bytes, Method] = {}
        self.connections: dict[Connection, None] = {}
        """Oldest first."""
        self.errors: Counter[Code] = Counter()
        self.refusals: Counter[Refusal] = Counter()
        self.each_beat: list[Callable[[], object]] = []
        """Called ten times a second."""
        self.last_beat: float | None = None
        self.stopping = False
        self.busy: Callable[[], bool] = lambda: False
        """Whether a stop should wait."""
        self._told: dict[Refusal, float] = {}
        self._queue: deque[Connection] = deque()

    def admit(self, newcomer: "Connection") -> bool:
        """At the limit, the oldest connection with no call is closed. With none, the newcomer is refused."""
        if len(self.connections) >= self._most_connections:
            idle = next((connection for connection in self.connections if not connection.calls), newcomer)
            self.refused(Refusal.CONNECTIONS, idle.peer.address, f"{self._most_connections} connections are open.")
            if idle is newcomer:
                return False
            idle.close()
        self.connections[newcomer] = None
        return True

    def refused(self, reason: Refusal, address: str, text: str) -> None:
        """All are counted, and one of each kind a second is logged."""
        self.refusals[reason] += 1
        if (now := time.monotonic()) >= self._told.get(reason, 0.0) + 1:
            self._told[reason] = now
            warning("refused", f"Refused {address}. {text}", reason=reason, client=address)

    def queue(self, connection: "Connection") -> None:
        """Those that send in bulk get one turn between them in each pass of the loop, however many they are."""
        if not self._queue:
            asyncio.get_running_loop().call_soon(self._next_turn)
        self._queue.append(connection)

    def _next_turn(self) -> None:
        connection = self._queue.popleft()
        if self._queue:
            asyncio.get_running_loop().call_soon(self._next_turn)
        connection.take_turn()
