"""Servos on one wire, as a `Device`."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from robopg.arm import Arm
from robopg.bus.registers.packets import BROADCAST, PING, READ, Packet, Parser
from robopg.bus.registers.wire import BITS_A_BYTE
from robopg.emulate.physics import Physics
from robopg.emulate.registers.firmware import Firmware
from robopg.emulate.shaft import shafts


class _Reply(NamedTuple):
    start: float
    end: float
    follows: bool
    """Whether it waits for another servo's."""
    frame: bytes


class Chain:
    """One packet at a time, each for as long as its bytes take.

    A host that talks too soon is kept waiting for the reply that is under way, and loses those that were to follow it.
    """

    def __init__(self, kind: type[Firmware], arm: Arm, physics: Physics) -> None:
        assert arm.bus
        kind.family.check(arm)
        self.servos = [kind(shaft, arm.bus.baud) for shaft in shafts(arm, physics)]
        self._kind, self._codec, self._baud = kind, kind.family.codec, arm.bus.baud
        self._parser, self._free_from = Parser(self._codec), 0.0
        self._requests: deque[tuple[float, int, Packet]] = deque()
        """Each with the time from which it could be sent, and its baud rate."""
        self._replies: deque[_Reply] = deque()

    @property
    def boundary(self) -> re.Pattern[bytes]:
        return re.compile(b"(?=" + re.escape(self._codec.header) + b"[^\xff])")

    @property
    def busy(self) -> bool:
        return bool(self._requests or self._replies)

    def set_baud(self, baud: int) -> None:
        self._baud = baud

    def receive(self, data: bytes, now: float) -> None:
        if self._baud:  # 0 is a speed that no servo is set to
            self._requests.extend((now, self._baud, packet) for packet in self._parser.feed(data))

    def advance(self, now: float) -> bytes:
        for servo in self.servos:
            servo.advance(now)
        while self._requests:
            ready, baud, packet = self._requests[0]
            while self._replies and self._replies[-1].follows and self._replies[-1].start > ready:
                self._free_from = self._replies.pop().start
            end = max(ready, self._free_from) + len(self._codec.encode(*packet)) * BITS_A_BYTE / baud
            if end > now:
                break
            self._requests.popleft()
            answers = self._answers(packet, [servo for servo in self.servos if servo.hears(baud)])
            for place, (delay, frame) in enumerate(answers):
                start, end = end, end + delay + len(frame) * BITS_A_BYTE / baud
                self._replies.append(_Reply(start, end, place > 0, frame))
            self._free_from = end
        output = b""
        while self._replies and self._replies[0].end <= now:
            output += self._replies.popleft().frame
        return output

    def reboot(self, motor: int) -> None:
        self.servos[motor].reboot()

    def change_mode(self, motor: int) -> None:
        self.servos[motor].change_mode()

    def _answers(self, packet: Packet, listeners: list[Firmware]) -> Iterator[tuple[float, bytes]]:
        """Each reply, with the delay before it."""
        ids = [(servo.id, servo) for servo in listeners]
        if packet.id != BROADCAST:
            parts = [packet]
        elif (parts := self._kind.split(packet)) == [packet]:
            parts = [packet._replace(id=id) for id in sorted({id for id, _ in ids})]
        for part in parts:
            replies = [(servo.delay, servo.obey(part.code, part.data)) for id, servo in ids if id == part.id]
            if packet.id != BROADCAST or part.code == PING or (part.code == READ and packet.code != READ):
                spoken = [(delay, self._codec.encode_reply(part.id, *reply)) for delay, reply in replies if reply]
                if not spoken:
                    return  # the rest wait for this one's reply
                yield from spoken
