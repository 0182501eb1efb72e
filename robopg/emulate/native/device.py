"""A native controller at the end of a serial line."""

import math
import re
from collections import deque
from collections.abc import Iterator

from robopg.arm import Arm
from robopg.bus.native.codec import MICRO
from robopg.bus.native.setup import BITS_A_BYTE, check_arm
from robopg.emulate.native.board import SimulatedBoard
from robopg.emulate.native.controller import Controller
from robopg.emulate.physics import Physics


class NativeDevice:
    boundary = re.compile(rb"(?<=\0)(?=\0)")

    def __init__(self, arm: Arm, physics: Physics) -> None:
        assert arm.bus
        check_arm(arm)
        self.board = SimulatedBoard(arm, physics)
        self.controller = Controller(self.board, len(self.board.motors))
        self._baud, self._in_step = arm.bus.baud, True
        self._requests, self._replies = _Wire(self._baud), _Wire(self._baud)

    @property
    def busy(self) -> bool:
        return bool(self._requests.travelling or self._replies.travelling)

    def set_baud(self, baud: int) -> None:
        self._in_step = baud == self._baud

    def receive(self, data: bytes, now: float) -> None:
        if self._in_step:
            for frame in self.boundary.split(data):
                self._requests.send(frame, now)

    def advance(self, now: float) -> bytes:
        self.board.protect()
        for arrival, data in self._requests.arrived(now):
            self._replies.send(self.controller.receive(data, round(now * MICRO)), arrival)
        self.controller.advance(round(now * MICRO))
        return b"".join([data for _, data in self._replies.arrived(now)])

    def reboot(self, motor: int) -> None:
        self.board.motors[motor].reboot()

    def change_mode(self, motor: int) -> None:
        self.board.motors[motor].change_mode()


class _Wire:
    """One direction of the line."""

    def __init__(self, baud: int) -> None:
        self.travelling: deque[tuple[float, bytes]] = deque()
        self._byte_time, self._free = BITS_A_BYTE / baud, -math.inf

    def send(self, data: bytes, now: float) -> None:
        if data:
            self._free = max(self._free, now) + len(data) * self._byte_time
            self.travelling.append((self._free, data))

    def arrived(self, now: float) -> Iterator[tuple[float, bytes]]:
        while self.travelling and self.travelling[0][0] <= now:
            yield self.travelling.popleft()
