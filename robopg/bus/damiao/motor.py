"""One motor as the host knows it, in its joint's sign and offset."""

import math
from collections import deque

from robopg.arm import Joint
from robopg.arm.wiring import Motor
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Feedback, Scale
from robopg.bus.interface import BusError

_HARDEST_ACCELERATION = 100.0
"""Of a joint that falls or is pushed, rad/s²."""


class MotorView:
    def __init__(self, label: str, joint: Joint, motor: Motor, reply_id: int, scale: Scale) -> None:
        self.label, self.id, self.reply_id = label, motor.id, reply_id
        self._scale, self._sign, self._offset = scale, motor.sign, motor.offset
        self._kp, self._kd, self._rated_speed = joint.kp, joint.kd, joint.limits.rated_speed
        self._jitter = 2 * joint.encoder.step + 10 * joint.encoder.noise
        self.unanswered: deque[float] = deque(maxlen=4096)
        """When each frame that still awaits its feedback was sent."""
        self.state = (math.nan, math.nan, math.nan, -math.inf)
        """Position, velocity, torque and stamp."""
        self.status = codec.OFF
        self._jump: str | None = None
        self._believed: tuple[Feedback, float] | None = None
        self._doubted: tuple[Feedback, float] | None = None

    @property
    def stamp(self) -> float:
        return self.state[3]

    @property
    def fault(self) -> str | None:
        return f"{self.label} reports {codec.FAULTS[self.status]}" if self.status > codec.ON else self._jump

    def command(self, position: float, velocity: float, torque: float, stiffness: float) -> bytes:
        sign, kp = self._sign, stiffness * self._kp
        try:
            return codec.encode_command(
                self._scale, sign * (position - self._offset), sign * velocity, kp, self._kd, sign * torque
            )
        except ValueError:
            raise BusError(f"{self.label} was given a set-point that is not finite. Nothing was sent.") from None

    def hear(self, data: bytes, now: float) -> None:
        """Take in feedback, unless it cannot be true. A first position, or one that jumps, needs a second to agree."""
        stamp = self.unanswered.popleft() if self.unanswered else self.stamp
        feedback = codec.decode_feedback(self._scale, data)
        if stamp == -math.inf or (feedback.status > codec.ON and feedback.status not in codec.FAULTS):
            return
        if not self._follows(self._believed, feedback, now):
            if not self._follows(self._doubted, feedback, now):
                self._doubted = feedback, stamp
                return
            if self._believed:
                self._jump = f"{self.label} jumped by {abs(feedback.position - self._believed[0].position):.3f} rad"
        self._believed, self._doubted, self.status = (feedback, stamp), None, feedback.status
        sign = self._sign
        self.state = sign * feedback.position + self._offset, sign * feedback.velocity, sign * feedback.torque, stamp

    def _follows(self, earlier: tuple[Feedback, float] | None, feedback: Feedback, now: float) -> bool:
        if earlier is None:
            return False
        before, elapsed = earlier[0], now - earlier[1]
        speed = max(abs(before.velocity), abs(feedback.velocity)) + self._rated_speed + _HARDEST_ACCELERATION * elapsed
        return abs(feedback.position - before.position) <= speed * elapsed + self._jitter
