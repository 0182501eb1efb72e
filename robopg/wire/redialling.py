"""A call that is opened again whenever it ends."""

import threading
from abc import ABC, abstractmethod

from robopg.wire.address import Address
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.tls import Trust

_CONNECT_TIME = 2.0


class Redialler(ABC):
    """A thread of its own connects and reads."""

    def __init__(self, address: Address, trust: Trust | None, name: str) -> None:
        self.address, self._trust = address, trust
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._dial()
        self._reader = threading.Thread(target=self._read, name=name, daemon=True)
        self._reader.start()

    def reopen(self) -> None:
        """Hang up, and connect again."""
        self._channel.cancel()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._channel.cancel()
        if not self._channel.connecting:  # nothing can cut that short, and the thread then ends by itself
            self._reader.join()

    @abstractmethod
    def _begin(self, channel: Channel) -> None:
        """Start the call, under the lock."""

    @abstractmethod
    def _follow(self, channel: Channel) -> float:
        """Take in replies until the call ends. Gives the time to wait before the next, s."""

    def _dial(self) -> None:
        channel = Channel(self.address, self._trust)
        with self._lock:
            self._begin(channel)
            self._channel = channel
            if self._closed.is_set():
                channel.cancel()

    def _read(self) -> None:
        while True:
            with self._channel as channel:
                channel.connect(_CONNECT_TIME)
                pause = self._follow(channel)
            if self._closed.wait(pause):
                return
            self._dial()
