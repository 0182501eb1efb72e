"""SLCAN: CAN frames as lines of text on a serial port."""

import re
from binascii import hexlify, unhexlify
from collections.abc import Iterable

from robopg.bus.can.link import Frame
from robopg.bus.interface import Port

# Searched for, not split out: acknowledgements of either dialect and garbage then need no handling of their own.
# Lawicel adapters may add four digits of time.
_LINE = re.compile(rb"([tbd])([0-7][0-9A-Fa-f]{2})8([0-9A-Fa-f]{16})(?:[0-9A-Fa-f]{4})?\r")
_LONGEST_LINE = 26


def encode_line(frame: Frame) -> bytes:
    return b"%b%03X%d%b\r" % (b"b" if frame.fd else b"t", frame.id, len(frame.data), hexlify(frame.data).upper())


class Slcan:
    """A `CanLink` that receives frames of 8 bytes. It waits for no acknowledgement, since a CANable sends none."""

    def __init__(self, port: Port) -> None:
        self.name, self._port, self._unfinished = port.name, port, b""

    def start(self) -> None:
        # The first CR ends whatever an earlier program left. An adapter without CAN FD refuses Y5, and goes on.
        self._port.write(b"\rC\rS8\rY5\rO\r")

    def send(self, frames: Iterable[Frame]) -> None:
        self._port.write(b"".join(map(encode_line, frames)))

    def receive(self) -> list[Frame]:
        text = self._unfinished + self._port.read()
        self._unfinished = text[text.rfind(b"\r") + 1 :][-_LONGEST_LINE:]
        return [Frame(int(id, 16), unhexlify(data), kind != b"t") for kind, id, data in _LINE.findall(text)]

    def close(self) -> None:
        # The channel stays open: closing it could discard commands that the adapter has yet to send.
        self._port.close()
