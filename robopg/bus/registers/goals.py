"""From a set-point to the position for each servo."""

from robopg.arm import Arm
from robopg.bus.grip import Grip
from robopg.bus.interface import Setpoint
from robopg.bus.registers.servo import ServoView

_HANDOVER = 0.5
"""s."""


class Goals:
    """A servo that is holding stands off its goal, by its load over kp. A set-point at the measured pose would let go
    of that load in one step, so the old goal is kept at first, and blends into the set-point."""

    def __init__(self, arm: Arm, servos: list[ServoView], first: Setpoint) -> None:
        self._servos, self._step, self._progress = servos, arm.tick / _HANDOVER, 0.0
        self._gaps = []
        for servo in servos:
            servo.anchor()
        for joint, servo, position in zip(arm.joints.values(), servos, first.position.tolist(), strict=False):
            holding = servo.status.on and max(abs(servo.held - at) for at in (position, servo.state[0]))
            self._gaps.append(servo.held - position if 0 < holding <= joint.limits.lead else 0.0)
        self.first = [position + gap for position, gap in zip(first.position.tolist(), self._gaps, strict=True)]
        """The positions to switch on with."""
        self._grip = None
        if arm.gripper:
            position, _, torque, _ = servos[-1].state
            self._grip = Grip(arm.gripper, arm.tick, position, torque)
            self.first.append(self._grip.goal(None, position))

    def next(self, setpoint: Setpoint) -> list[float]:
        """Call once a tick."""
        positions: list[float] = setpoint.position.tolist()
        if self._progress < 1:
            t = self._progress = min(1.0, self._progress + self._step)
            left = 1 - t**3 * (10 - 15 * t + 6 * t**2)
            positions = [position + left * gap for position, gap in zip(positions, self._gaps, strict=True)]
        if self._grip:
            positions.append(self._grip.goal(setpoint.grip, self._servos[-1].state[0]))
        return positions
