"""The rules for what the arm truly does."""

from collections.abc import Iterator

from robopg.arm import Arm
from robopg.emulate.record import Sample

_GIVE = 0.01
"""How far a joint may press into a stop on which it rests, rad. MuJoCo's stops are soft."""


class MotionRules:
    def __init__(self, arm: Arm) -> None:
        self._limits = [joint.limits for joint in arm.joints.values()]
        self._ranges = [
            (
                limits.lower - _GIVE * (joint.rest < limits.lowest_command),
                limits.upper + _GIVE * (joint.rest > limits.highest_command),
            )
            for joint, limits in zip(arm.joints.values(), self._limits, strict=True)
        ]

    def check(self, sample: Sample) -> Iterator[tuple[int, str, str]]:
        rows = zip(self._limits, self._ranges, sample.position, sample.velocity, sample.torque, strict=True)
        for joint, (limits, (low, high), position, velocity, torque) in enumerate(rows):
            if not low <= position <= high:
                yield joint, "position", f"{position:.4f} rad is outside {limits.lower:g} to {limits.upper:g}"
            if abs(velocity) > limits.rated_speed:
                yield joint, "speed", f"{abs(velocity):.2f} rad/s is over the rated {limits.rated_speed:g}"
            if abs(torque) >= limits.torque:
                yield joint, "torque", f"saturated at {limits.torque:g} N·m"
