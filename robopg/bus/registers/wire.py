"""The host's end of the wire, and the exchanges that may wait."""

from collections.abc import Iterable

from robopg.bus.interface import Port
from robopg.bus.registers.family import Family
from robopg.bus.registers.packets import Parser
from robopg.bus.retry import retry
from robopg.clock import Clock

BITS_A_BYTE = 10
_TURNAROUND = 0.0016
"""The longest return delay, and a USB frame, s."""


class Wire:
    def __init__(self, family: Family, port: Port, clock: Clock, baud: int) -> None:
        self.port, self.baud = port, baud
        self._family, self._clock, self._parser = family, clock, Parser(family.codec)
        self.overhead = len(family.codec.encode_reply(0, 0, b""))
        """The bytes of a reply besides its data."""

    def replies(self) -> list[tuple[int, int, bytes]]:
        """The id, the error byte and the data of each that has arrived."""
        reply = self._family.codec.reply
        return [(packet.id, *parts) for packet in self._parser.feed(self.port.read()) if (parts := reply(packet))]

    def say(self, request: bytes, reply_size: int = 0) -> None:
        """Send, and keep quiet for as long as a reply would take: only one side can talk at a time."""
        self.port.write(request)
        seconds = (len(request) + self.overhead + reply_size) * BITS_A_BYTE / self.baud
        self._clock.sleep_until(self._clock.now() + seconds + _TURNAROUND)

    def tables(self, ids: Iterable[int]) -> dict[int, tuple[int, bytes]]:
        """The error byte and the whole table of those that answer. Each is asked alone, so none hides another."""
        size, missing, found = self._family.table.size, list(ids), {}

        def answered() -> bool:
            for id, error, data in self.replies():
                if id in missing and len(data) == size:
                    missing.remove(id)
                    found[id] = error, data
            return not missing

        def ask() -> None:
            for id in missing:
                self.say(self._family.codec.read(id, 0, size), size)

        self.replies()
        retry(self._clock, ask, answered)
        return found
