"""The gripper: one light joint between two stops, too small to move the arm."""

from robopg.arm.wiring import Gripper
from robopg.emulate.record import Target

_INERTIA, _DAMPING = 0.002, 0.02


class Fingers:
    """They start closed. Narrow `stops` to put something between them."""

    def __init__(self, gripper: Gripper) -> None:
        self.stops = sorted((gripper.closed, gripper.open))
        self.position, self.velocity, self.torque = gripper.closed, 0.0, 0.0
        self.target, self.enabled, self.push = Target(), False, 0.0

    def step(self, seconds: float) -> None:
        target, (low, high) = self.target, self.stops
        drive = target.kp * (target.position - self.position) + target.kd * target.velocity + target.torque
        # Damping is taken at the end of the step, which keeps any kd stable.
        momentum, mass = _INERTIA * self.velocity + seconds * self.push, _INERTIA + seconds * _DAMPING
        free = (momentum + seconds * drive) / (mass + seconds * target.kd)
        torque = _within(drive - target.kd * free, target.most_torque)
        position = min(max(self.position + seconds * (momentum + seconds * torque) / mass, low), high)
        self.position, self.velocity = position, (position - self.position) / seconds
        self.torque = _within(drive - target.kd * self.velocity, target.most_torque)


def _within(value: float, most: float) -> float:
    return min(max(value, -most), most)
