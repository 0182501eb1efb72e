"""The rule for how hard the gripper squeezes."""

from collections.abc import Iterator

from robopg.arm import Arm
from robopg.emulate.record import Sample

_ROUNDING = 1.05
_JOLT = 0.05
"""The cap works from the measured position, so a blow to the fingers exceeds it for about this long, s."""


class GripRule:
    def __init__(self, arm: Arm) -> None:
        self._gripper, self._index, self._last_within = arm.gripper, len(arm.joints), 0.0

    def check(self, sample: Sample) -> Iterator[tuple[int, str, str]]:
        torque = abs(sample.gripper[1])
        if self._gripper is None or torque <= _ROUNDING * self._gripper.torque:
            self._last_within = sample.time
        elif sample.time - self._last_within > _JOLT:
            yield self._index, "torque", f"{torque:.2f} N·m is over the cap of {self._gripper.torque:g}"
