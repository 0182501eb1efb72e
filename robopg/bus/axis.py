"""Between a joint's angle and its motor's: sign, offset, gear and whole turns."""

import math
from dataclasses import dataclass

from robopg.arm import Arm
from robopg.arm.wiring import Motor

GRIPPER = "gripper"


@dataclass(frozen=True)
class Axis:
    """A motor and what it moves: a joint, or the gripper. The fields are in the joint's terms.

    At the motor, a speed is the joint's times `ratio`, a torque is over `ratio`, and a gain is over `ratio` squared.
    """

    name: str
    motor: Motor
    lower: float
    upper: float
    speed: float
    torque: float
    kp: float
    kd: float

    @property
    def label(self) -> str:
        """To start a sentence with, as in "elbow, id 4, is hot"."""
        return f"{self.name}, id {self.motor.id},"

    @property
    def ratio(self) -> float:
        return self.motor.sign * self.motor.gear

    def to_joint(self, angle: float) -> float:
        return angle / self.ratio + self.motor.offset

    def to_motor(self, position: float) -> float:
        return (position - self.motor.offset) * self.ratio

    def wrap(self, angle: float) -> float:
        """The whole turns that an encoder has forgotten, rad: add them to its angles, and take them off its goals.

        They bring the joint nearest to the middle of its range. A range of over one turn of the motor leaves no way to
        tell, so there the motor's own count is trusted.
        """
        if (self.upper - self.lower) * self.motor.gear >= math.tau:
            return 0.0
        return math.tau * round((self.to_motor((self.lower + self.upper) / 2) - angle) / math.tau)


def axes(arm: Arm) -> list[Axis]:
    """The joints in order, then the gripper if there is one."""
    found = []
    for name, joint in arm.joints.items():
        assert joint.motor
        limits = joint.limits
        found.append(
            Axis(name, joint.motor, limits.lower, limits.upper, limits.speed, limits.torque, joint.kp, joint.kd)
        )
    if gripper := arm.gripper:
        lower, upper = sorted((gripper.closed, gripper.open))
        found.append(Axis(GRIPPER, gripper.motor, lower, upper, gripper.speed, gripper.torque, gripper.kp, gripper.kd))
    return found
