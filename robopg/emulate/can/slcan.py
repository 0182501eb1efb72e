"""An SLCAN adapter, in two dialects.

A CANable 2.0 carries CAN FD, acknowledges nothing, and fills a short line up from the lines before it. A Lawicel has
classic CAN only, answers every line, and can stamp the frames that it receives.
"""

import re
from binascii import unhexlify

from robopg.bus.can.link import Frame
from robopg.bus.can.slcan import encode_line
from robopg.emulate.can.network import Network

_FRAME = re.compile(rb"([tbd])([0-7][0-9A-Fa-f]{2})([0-8])([0-9A-Fa-f]*)")
_LONGEST_LINE = 140
_QUEUE = 4096  # a CANable has 63, but frames must not be lost because this process was kept waiting


class SlcanAdapter:
    """A `Device`. It starts closed, at 1 Mbit/s, with FD data at 2 Mbit/s."""

    boundary = re.compile(rb"(?<=\r)")

    def __init__(self, network: Network, lawicel: bool) -> None:
        self.network, self._lawicel = network, lawicel
        self._open = False
        self._settings = {b"S": b"8", b"Y": b"2", b"Z": b"0"}
        self._choices = {b"S": b"012345678", **({b"Z": b"01"} if lawicel else {b"Y": b"25"})}
        self._unfinished = self._stale = self._output = b""

    @property
    def busy(self) -> bool:
        return self.network.busy or bool(self._output)

    def set_baud(self, baud: int) -> None:
        """USB adapters ignore it."""

    def reboot(self, motor: int) -> None:
        self.network.nodes[motor].reboot()

    def change_mode(self, motor: int) -> None:
        self.network.nodes[motor].change_mode()

    def receive(self, data: bytes, now: float) -> None:
        *lines, unfinished = (self._unfinished + data).split(b"\r")
        self._unfinished = unfinished[:_LONGEST_LINE]
        for line in lines:
            answer = self._obey(line[:_LONGEST_LINE], now)
            if self._lawicel:
                self._output += b"\a" if answer is None else answer + b"\r"
            elif line == b"V":
                self._output += b"robopg emulator\r"

    def advance(self, now: float) -> bytes:
        output, self._output = self._output, b""
        for frame in self.network.advance(now):
            if self._open and self._carries(frame):
                stamp = b"%04X" % (int(now * 1000) % 60000) if self._settings[b"Z"] == b"1" else b""
                output += encode_line(frame)[:-1] + stamp + b"\r"
        return output

    def _obey(self, line: bytes, now: float) -> bytes | None:
        """A Lawicel's answer to a line; None is its refusal."""
        command, argument = line[:1], line[1:]
        if command in (b"t", b"b", b"d"):
            return self._transmit(line, now)
        if line in (b"O", b"C") and self._open != (line == b"O"):
            self._open = line == b"O"
            return b""
        if len(argument) == 1 and argument in self._choices.get(command, b"") and not self._open:
            self._settings[command] = argument
            return b""
        return {b"": b"", b"V": b"V1013"}.get(line)

    def _transmit(self, line: bytes, now: float) -> bytes | None:
        if not self._lawicel:
            line = self._stale = line + self._stale[len(line) :]
        if not (self._open and (match := _FRAME.match(line))):
            return None
        kind, id, length, digits = match.groups()
        size = 2 * int(length)
        if len(digits) < size or (self._lawicel and (kind != b"t" or len(line) != 5 + size)):
            return None
        if len(self.network.outgoing) >= _QUEUE:
            return None
        frame = Frame(int(id, 16), unhexlify(digits[:size]), kind != b"t")
        if self._carries(frame):
            self.network.outgoing.append((now, frame))
        return b"z"

    def _carries(self, frame: Frame) -> bool:
        """Whether the adapter's bit rates are the bus's."""
        return self._settings[b"S"] == b"8" and (not frame.fd or self._settings[b"Y"] == b"5")
