"""One motor's hold on the physics, in the motor's own angles and torques: before sign, offset and gear."""

import math

from robopg.arm import Arm
from robopg.bus.axis import Axis, axes
from robopg.emulate.physics import Condition, Physics
from robopg.emulate.record import Target


class Shaft:
    def __init__(self, physics: Physics, index: int, axis: Axis) -> None:
        self.axis, self._physics, self._index = axis, physics, index

    @property
    def condition(self) -> Condition:
        return self._physics.conditions[self._index]

    @property
    def angle(self) -> float:
        """The true one. It counts whole turns: folding them away is the firmware's business."""
        return self.axis.to_motor(self._physics.true_position(self._index))

    def measure(self) -> tuple[float, float, float]:
        """Angle, speed and torque, with the encoder's noise and faults."""
        (position, velocity, torque), ratio = self._physics.measure(self._index), self.axis.ratio
        return self.axis.to_motor(position), velocity * ratio, torque / ratio

    def switch(self, on: bool) -> None:
        """Either way, the motor is limp at once, until its next command."""
        self._physics.switch(self._index, on)

    def command(self, target: Target) -> None:
        """The judge counts each as one tick of the host's."""
        ratio, gear = self.axis.ratio, self.axis.motor.gear
        position, velocity, kp, kd, torque, position_step, velocity_step, most_torque = target
        law = self.axis.to_joint(position), velocity / ratio, kp * gear**2, kd * gear**2, torque * ratio
        self._physics.command(self._index, Target(*law, position_step / gear, velocity_step / gear, most_torque * gear))

    def aim(self, angle: float, step: float, most_torque: float = math.inf) -> None:
        """`command` for a servo that takes only a position, in steps of `step`. It has the arm file's kp and kd."""
        kp, kd = (gain / self.axis.ratio**2 for gain in (self.axis.kp, self.axis.kd))
        self.command(Target(angle, 0.0, kp, kd, 0.0, step, 0.0, most_torque))


def shafts(arm: Arm, physics: Physics) -> list[Shaft]:
    """The joints in order, then the gripper if there is one."""
    return [Shaft(physics, index, axis) for index, axis in enumerate(axes(arm))]
