"""The rules for what the arm truly does."""

from collections.abc import Iterator

from robopg.arm import Arm
from robopg.emulate.record import Sample

_GIVE = 0.01
"""How far a joint may press into a stop on which it rests, rad. MuJoCo's stops are soft."""
_SETTLING = 0.05
"""How much further from rest than its margin a parked joint may be, rad."""


class MotionRules:
    def __init__(self, arm: Arm) -> None:
        self._joints = arm.joints
        self._limits = [joint.limits for joint in arm.joints.values()]
        self._ranges = [
            (
                limits.lower - _GIVE * (joint.rest < limits.lowest_command),
                limits.upper + _GIVE * (joint.rest > limits.highest_command),
            )
            for joint, limits in zip(arm.joints.values(), self._limits, strict=True)
        ]
        self._holding = [False] * len(arm.joints)

    def check(self, sample: Sample) -> Iterator[tuple[int, str, str]]:
        """Each broken rule: the joint, the rule's name, and how."""
        rows = zip(self._limits, self._ranges, sample.position, sample.velocity, sample.torque, sample.kp, strict=True)
        for joint, (limits, (low, high), position, velocity, torque, kp) in enumerate(rows):
            if not low <= position <= high:
                yield joint, "position", f"{position:.4f} rad is outside {limits.lower:g} to {limits.upper:g}"
            if abs(velocity) > limits.rated_speed:
                yield joint, "speed", f"{abs(velocity):.2f} rad/s is over the rated {limits.rated_speed:g}"
            if abs(torque) >= limits.torque:
                yield joint, "torque", f"saturated at {limits.torque:g} N·m"
            if self._holding[joint] and kp == 0 and (away := self._away_from_rest(sample)):
                yield joint, "drop", f"it went limp with {away}"
            self._holding[joint] = kp > 0

    def _away_from_rest(self, sample: Sample) -> str | None:
        for (name, joint), position in zip(self._joints.items(), sample.position, strict=True):
            if abs(position - joint.rest) > joint.limits.margin + _SETTLING:
                return f"{name} {abs(position - joint.rest):.2f} rad from rest"
        return None
