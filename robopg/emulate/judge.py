"""Whether an arm was driven within its limits, from the emulator's own account.

It works from the arm file alone and shares no code with the envelope, so that one mistake cannot be in both.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.bus.axis import GRIPPER
from robopg.control.goals import Course
from robopg.control.task import TaskSpec
from robopg.emulate.command_rules import CommandRules
from robopg.emulate.contact_rules import ContactRules
from robopg.emulate.drop_rule import DropRule
from robopg.emulate.grip_rule import GripRule
from robopg.emulate.motion_rules import MotionRules
from robopg.emulate.record import Event, Kind, Record, Sample


class SampleRules(Protocol):
    def check(self, sample: Sample) -> Iterable[tuple[int, str, str]]:
        """Each rule that the true state breaks: the joint, the rule's name, and how."""


SAMPLE_RULES: list[Callable[[Arm], SampleRules]] = [MotionRules, GripRule, ContactRules]

_Firsts = dict[tuple[int, str], tuple[float, str]]
"""For a joint and a rule, when and how it was first broken."""


@dataclass(frozen=True)
class Verdict:
    violations: list[str]
    """One line for each joint and rule that it broke, earliest first."""
    torque_was_on: bool
    forced: list[str] = field(default_factory=list)
    """Likewise for what the host could not help: drops that injected faults caused, and what came of them."""


class Judge:
    """A `Witness` that judges as it goes, in constant memory."""

    def __init__(self, arm: Arm) -> None:
        self._names = [*arm.joints, GRIPPER]
        self._commands = [CommandRules(joint, arm.tick) for joint in arm.joints.values()]
        self._drops, self._rules = DropRule(arm), [rules(arm) for rules in SAMPLE_RULES]
        self._first: _Firsts = {}
        self._forced: _Firsts = {}
        self._excused: set[tuple[int, str]] = set()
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
        for joint, rule, detail in self._drops.check(sample):
            self._first.setdefault((joint, rule), (sample.time, detail))
            self._forced.pop((joint, rule), None)
        for joint, (time, how) in self._drops.forced.items():
            if how:
                self._forced.setdefault((joint, "drop"), (time, how))
        # What a fall has broken stays excused for as long as it lasts: a joint may be caught while past its stop.
        excused, self._excused = self._excused, set()
        for rules in self._rules:
            for joint, rule, detail in rules.check(sample):
                if self._drops.forced or (joint, rule) in excused:
                    self._excused.add((joint, rule))
                firsts = self._forced if (joint, rule) in self._excused else self._first
                firsts.setdefault((joint, rule), (sample.time, detail))

    def verdict(self) -> Verdict:
        return Verdict(self._lines(self._first), self._torque_was_on, self._lines(self._forced))

    def _lines(self, firsts: _Firsts) -> list[str]:
        findings = sorted((time, joint, rule, detail) for (joint, rule), (time, detail) in firsts.items())
        return [
            f"{self._names[joint]}, {rule}: {detail}, first at {time - (self._start or 0):.3f} s."
            for time, joint, rule, detail in findings
        ]


def judge(record: Record, arm: Arm) -> Verdict:
    witness = Judge(arm)
    record.replay(witness)
    return witness.verdict()


def reached(record: Record, task: TaskSpec, goal: Floats | Course, end_time: float) -> bool:
    """Whether the true arm, or the part, met the task at `goal` over its last `rest_time` before `end_time`.

    A course began the task's `duration` before that. False if the record does not cover the time.
    """
    judged = judged_span(record, task, goal, end_time)
    return judged is not None and bool(task.met(*judged))


def judged_span(
    record: Record, task: TaskSpec, goal: Floats | Course, end_time: float
) -> tuple[Floats, Floats, Floats] | None:
    """The subject, the goal and the joints' velocity, with a row for each sample."""
    first = np.searchsorted(record.time, end_time - task.rest_time + 1e-9) - 1
    last = np.searchsorted(record.time, end_time - 1e-9)
    if first < 0 or last == len(record.time):
        return None
    span = slice(first, last + 1)
    subject = record.part[span] if task.subject == "part" else np.hstack([record.tool[span], record.turn[span]])
    goals = goal.at(record.time[span] - end_time + task.duration)[0] if isinstance(goal, Course) else np.asarray(goal)
    return subject, goals, record.velocity[span]
