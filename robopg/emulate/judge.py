"""Whether an arm was driven within its limits, from the emulator's own account.

It works from the arm file alone and shares no code with the envelope, so that one mistake cannot be in both.
"""

from dataclasses import dataclass

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.reach import Reach
from robopg.emulate.command_rules import CommandRules
from robopg.emulate.motion_rules import MotionRules
from robopg.emulate.record import Event, Kind, Record, Sample


@dataclass(frozen=True)
class Verdict:
    violations: list[str]
    """One line for each joint and rule that it broke, earliest first."""
    torque_was_on: bool


class Judge:
    """A `Witness` that judges as it goes, in constant memory."""

    def __init__(self, arm: Arm) -> None:
        self._names = list(arm.joints)
        self._commands = [CommandRules(joint, arm.tick) for joint in arm.joints.values()]
        self._motion = MotionRules(arm)
        self._first: dict[tuple[int, str], tuple[float, str]] = {}
        self._start: float | None = None
        self._torque_was_on = False

    def received(self, event: Event) -> None:
        self._torque_was_on |= event.kind == Kind.ENABLE
        if not event.sent:
            return
        for rule, detail in self._commands[event.joint].check(event):
            self._first.setdefault((event.joint, rule), (event.time, detail))

    def moved(self, sample: Sample) -> None:
        if self._start is None:
            self._start = sample.time
        for joint, rule, detail in self._motion.check(sample):
            self._first.setdefault((joint, rule), (sample.time, detail))

    def verdict(self) -> Verdict:
        findings = sorted((time, joint, rule, detail) for (joint, rule), (time, detail) in self._first.items())
        lines = [
            f"{self._names[joint]}, {rule}: {detail}, first at {time - (self._start or 0):.3f} s."
            for time, joint, rule, detail in findings
        ]
        return Verdict(lines, self._torque_was_on)


def judge(record: Record, arm: Arm) -> Verdict:
    witness = Judge(arm)
    record.replay(witness)
    return witness.verdict()


def reached(record: Record, task: Reach, goal: Floats, end_time: float) -> bool:
    """Whether the true arm was at `goal` and at rest for the task's last `rest_time` before `end_time`.

    False if the record does not cover that time.
    """
    first = np.searchsorted(record.time, end_time - task.rest_time + 1e-9) - 1
    last = np.searchsorted(record.time, end_time - 1e-9)
    if first < 0 or last == len(record.time):
        return False
    window = slice(first, last + 1)
    return bool(task.arrived(np.linalg.norm(record.tool[window] - goal, axis=1), record.velocity[window]).all())
