"""Whether a motor that went limp was dropped by the host, or by an injected fault."""

from collections.abc import Iterator

from robopg.arm import Arm
from robopg.emulate.record import Sample

_SETTLING = 0.05
"""How much further from rest than its margin a parked joint may be, rad."""
_SKEW = 0.008
"""How much sooner than its twin a motor may get the same command, on a bus that lost frames have left less busy, s."""


class DropRule:
    def __init__(self, arm: Arm) -> None:
        self._joints, self._braked = arm.joints, bool(arm.bus and arm.bus.brakes)
        self._holding = [False] * len(arm.joints)
        self.forced: dict[int, tuple[float, str | None]] = {}
        """The joints that a fault has made limp: since when, and how, if the arm was not at rest."""

    def check(self, sample: Sample) -> Iterator[tuple[int, str, str]]:
        """The host's drops."""
        if self._braked:
            return
        for joint, kp in enumerate(sample.kp):
            if kp > 0:
                self.forced.pop(joint, None)
            elif self._holding[joint]:
                self.forced[joint] = sample.time, self._away_from_rest(sample)
            if joint in self.forced and not sample.meant[joint] and sample.time - self.forced[joint][0] <= _SKEW:
                _, how = self.forced.pop(joint)
                if how:
                    yield joint, "drop", how
            self._holding[joint] = kp > 0

    def _away_from_rest(self, sample: Sample) -> str | None:
        for (name, joint), position in zip(self._joints.items(), sample.position, strict=True):
            if abs(position - joint.rest) > joint.limits.margin + _SETTLING:
                return f"it went limp with {name} {abs(position - joint.rest):.2f} rad from rest"
        return None
