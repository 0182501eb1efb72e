"""The instructions that both protocols have, and finding packets in a stream."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

BROADCAST = 0xFE
PING, READ, WRITE, REGISTER, ACT, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x04, 0x05, 0x82, 0x83


class Packet(NamedTuple):
    id: int
    code: int
    """The instruction, or what a reply has in its place."""
    data: bytes


class Codec(ABC):
    header: bytes
    width: int
    """Bytes in an address or a length. A packet's own length follows its id."""
    longest: int
    """A greater length is taken for damage."""

    @abstractmethod
    def encode(self, id: int, code: int, data: bytes = b"") -> bytes: ...

    @abstractmethod
    def decode(self, frame: bytes) -> Packet | None:
        """None if the frame fails its check."""

    @abstractmethod
    def encode_reply(self, id: int, error: int, data: bytes) -> bytes: ...

    @abstractmethod
    def reply(self, packet: Packet) -> tuple[int, bytes] | None:
        """The error byte and the data. None for a request, which some adapters echo."""

    def span(self, address: int, length: int) -> bytes:
        return address.to_bytes(self.width, "little") + length.to_bytes(self.width, "little")

    def read(self, id: int, address: int, length: int) -> bytes:
        return self.encode(id, READ, self.span(address, length))

    def sync_write(self, address: int, values: Mapping[int, bytes]) -> bytes:
        """`values` are by id, and all of one size. With none, there is no packet."""
        if not values:
            return b""
        rows = [id.to_bytes() + value for id, value in values.items()]
        return self.encode(BROADCAST, SYNC_WRITE, self.span(address, len(rows[0]) - 1) + b"".join(rows))


class Parser:
    """A packet that was cut, or whose length was damaged, does not hold up a whole one behind it."""

    def __init__(self, codec: Codec) -> None:
        self._codec, self._rest = codec, b""

    def feed(self, data: bytes) -> list[Packet]:
        if not data:
            return []
        codec, stream, packets = self._codec, self._rest + data, []
        header, width, size = codec.header, codec.width, len(stream)
        body = len(header) + 1 + width
        keep, start = size - len(header) + 1, stream.find(header)
        while start >= 0:
            length = int.from_bytes(stream[start + body - width : start + body], "little")
            end, resume = start + body + length, start + 1
            if length <= codec.longest:
                if end > size:
                    keep = min(keep, start)
                elif packet := codec.decode(stream[start:end]):
                    packets.append(packet)
                    keep, resume = max(end, size - len(header) + 1), end
            start = stream.find(header, resume)
        self._rest = stream[max(keep, 0) :]
        return packets
