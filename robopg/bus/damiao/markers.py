"""Telling lost replies from late ones.

Feedback has no sequence number, so each is matched to its motor's oldest unanswered frame, and a single loss would
make all later ones look late. A register's reply does name its request. So while replies run behind, a tick starts with
a register read, the marker: when that is answered, whatever was sent before it and is still unanswered has been lost.
"""

import math
from itertools import cycle

from robopg.bus.damiao import codec
from robopg.bus.damiao.motor import MotorView

_REGISTERS = [register for register in range(7, 25) if register != codec.Register.MODE]
_GIVEN_UP_AFTER = 1.0


class Markers:
    def __init__(self, motors: list[MotorView]) -> None:
        self._motors, self._registers = motors, cycle(_REGISTERS)
        self._sent: dict[int, tuple[bytes, float]] = {}
        self._heard_up_to = -math.inf

    def request(self, now: float) -> bytes | None:
        """A marker to send ahead of this tick's frames, if one is needed and can be answered."""
        if not any(motor.unanswered for motor in self._motors):
            return None
        freshest = max(self._motors, key=lambda motor: motor.stamp)
        if freshest.stamp == self._heard_up_to:
            return None
        self._heard_up_to, register = freshest.stamp, next(self._registers)
        if register in self._sent and now - self._sent[register][1] < _GIVEN_UP_AFTER:
            return None
        request = codec.encode_register(freshest.id, codec.READ, register)
        self._sent[register] = request[:4], now
        return request

    def hear(self, reply: bytes) -> None:
        request, sent = self._sent.get(reply[3], (b"", 0.0))
        if request != reply[:4]:
            return
        self._sent = {register: marker for register, marker in self._sent.items() if marker[1] > sent}
        for motor in self._motors:
            while motor.unanswered and motor.unanswered[0] < sent:
                motor.unanswered.popleft()
