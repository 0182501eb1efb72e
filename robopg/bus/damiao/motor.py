"""One motor as the host knows it, in its joint's terms."""

import math
from collections import deque

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.checks import health
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Feedback, Scale

_HARDEST_ACCELERATION = 100.0
"""Of a joint that falls or is pushed, rad/s²."""


class MotorView:
    """A reply may have been damaged, so whatever would be a fault takes two replies that agree."""

    def __init__(self, arm: Arm, axis: Axis, reply_id: int, scale: Scale) -> None:
        self.axis, self.id, self.reply_id, self.scale = axis, axis.motor.id, reply_id, scale
        self._arm, self._ratio, gear = arm, axis.ratio, axis.motor.gear
        self._kp, self._kd = axis.kp / gear**2, axis.kd / gear**2
        self._rated_speed, self._jitter = scale.velocity, 4 * scale.position / 0xFFFF
        if axis.motor is not (arm.gripper and arm.gripper.motor):
            joint = arm.joints[axis.name]
            self._rated_speed = gear * joint.limits.rated_speed
            self._jitter += gear * 10 * joint.encoder.noise
        self.unanswered: deque[float] = deque(maxlen=4096)
        """When each frame that still awaits its feedback was sent."""
        self.state = (math.nan, math.nan, math.nan, -math.inf, math.nan)
        """Position, velocity, torque, stamp and temperature."""
        self.status, self.modes = codec.OFF, (codec.MIT_MODE, codec.MIT_MODE)
        """The latter are the last two answers about its control mode."""
        self._wrap, self._last_heat = 0.0, 0
        self._jump: str | None = None
        self._believed: tuple[Feedback, float] | None = None
        self._doubted: tuple[Feedback, float] | None = None

    @property
    def stamp(self) -> float:
        return self.state[3]

    @property
    def fault(self) -> str | None:
        if self.status > codec.ON:
            return f"{self.axis.label} reports {codec.FAULTS[self.status]}"
        if self.modes[0] == self.modes[1] != codec.MIT_MODE:
            return f"{self.axis.label} has changed to control mode {self.modes[0]}, and ignores its commands"
        return self._jump or health(self._arm, self.axis, self.state[4])

    def angle(self, position: float) -> float:
        """As the motor counts."""
        return self.axis.to_motor(position) - self._wrap

    def command(self, position: float, velocity: float, torque: float, stiffness: float) -> bytes:
        ratio, kp = self._ratio, stiffness * self._kp
        return codec.encode_command(self.scale, self.angle(position), velocity * ratio, kp, self._kd, torque / ratio)

    def hear(self, data: bytes, now: float) -> None:
        """Take in feedback, unless it cannot be true."""
        stamp = self.unanswered.popleft() if self.unanswered else self.stamp
        feedback = codec.decode_feedback(self.scale, data)
        if stamp == -math.inf or (feedback.status > codec.ON and feedback.status not in codec.FAULTS):
            return
        heat = max(data[6:])
        temperature, self._last_heat = min(heat, self._last_heat), heat
        follows = self._follows(self._believed, feedback, now)
        if not (follows and feedback.status == self.status):
            doubted, self._doubted = self._doubted, (feedback, stamp)
            if not (doubted and doubted[0].status == feedback.status and self._follows(doubted, feedback, now)):
                return
            if self._believed is None:
                self._wrap = self.axis.wrap(feedback.position)
            elif not follows:
                jump = abs((feedback.position - self._believed[0].position) / self._ratio)
                self._jump = f"{self.axis.label} jumped by {jump:.3f} rad"
        self._believed, self._doubted, self.status = (feedback, stamp), None, feedback.status
        position = self.axis.to_joint(feedback.position + self._wrap)
        self.state = position, feedback.velocity / self._ratio, feedback.torque * self._ratio, stamp, temperature

    def _follows(self, earlier: tuple[Feedback, float] | None, feedback: Feedback, now: float) -> bool:
        if earlier is None:
            return False
        before, elapsed = earlier[0], now - earlier[1]
        speed = max(abs(before.velocity), abs(feedback.velocity)) + self._rated_speed
        speed += _HARDEST_ACCELERATION * self.axis.motor.gear * elapsed
        return abs(feedback.position - before.position) <= speed * elapsed + self._jitter
