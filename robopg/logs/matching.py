"""Which of a recording's joints are an arm's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path
from shlex import quote

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.logs.joints import with_joints
from robopg.logs.mapping import RANGE, JointMapping, LogMapping
from robopg.logs.naming import is_gripper, joint_key
from robopg.logs.recording import Recording
from robopg.logs.sheet import OtherJointsError, listed


def on_arm(recording: Recording, arm: Arm, mapping: LogMapping | None = None) -> Recording:
    """With exactly the arm's joints, in the arm's order and under its names. `mapping` is the one it was read with."""
    names, notes, changes = logged_as(recording, arm), [], dict.fromkeys(arm.joints, JointMapping())
    if mapping and mapping.unit == RANGE and not recording.si:
        changes = {name: _across(arm, name, (mapping.joints or {}).get(other)) for name, other in names.items()}
        notes.append(f"-100 to 100 was taken as each joint's range on {arm.name}. Its stops may be some degrees off.")
    else:
        check_units(recording)
    if list(names) != list(names.values()):
        notes.append(f"{listed(names.values(), 4)} were taken as {arm.name}'s {listed(names, 4)}.")
    choice = {name: (recording.joints.index(other), changes[name]) for name, other in names.items()}
    return with_joints(replace(recording, si=True, notes=(*recording.notes, *notes)), choice)


def check_units(recording: Recording) -> None:
    if not recording.si:
        ranged = f", --unit {RANGE} for -100 to 100" * recording.format.startswith("LeRobot")
        raise InputError(
            f"{recording.path} does not state its units: give --unit rad or --unit deg{ranged}, or each joint's scale "
            "in a --mapping. `robopg inspect` says what they look like."
        )


class OneArm:
    """Puts a folder's logs on an arm. Any seven numbered joints would match, so all must call them the same."""

    def __init__(self, arm: Arm, mapping: LogMapping) -> None:
        self._arm, self._mapping, self._seen = arm, mapping, dict[tuple[str, ...], Path]()

    def __call__(self, recording: Recording) -> Recording:
        if recording.arm is None:  # a drive's log says which arm it is of
            self._seen.setdefault(tuple(logged_as(recording, self._arm).values()), recording.path)
        if len(self._seen) > 1:
            both = ", and ".join(f"{path} has {listed(names, 3)}" for names, path in self._seen.items())
            raise InputError(
                f"These may be two arms: {both}. Name each log that is meant, or give {_choices(self._seen)}"
            )
        return on_arm(recording, self._arm, self._mapping)


def _choices(arms: Iterable[Sequence[str]]) -> str:
    starts = ((commonprefix(names), names) for names in arms)  # noqa: RUF071 (these are no paths)
    return " or ".join(f"--joints {quote(f'{start}*' if start else ','.join(names))}" for start, names in starts)


def _across(arm: Arm, name: str, given: JointMapping | None) -> JointMapping:
    """LeRobot counts from one stop to the other, the way that the servo turns."""
    joint, given = arm.joints[name], given or JointMapping()
    lower, upper, along = joint.limits.lower, joint.limits.upper, given.sign == (joint.motor.sign if joint.motor else 1)
    return JointMapping(scale=(upper - lower) / 200, sign=1 if along else -1, offset=(lower + upper) / 2 + given.offset)


def logged_as(recording: Recording, arm: Arm) -> dict[str, str]:
    """What the recording calls each of the arm's joints."""
    names, logged = list(arm.joints), recording.joints
    matches = [names] if set(names) <= set(logged) else _matches(names, logged)
    both = f"{recording.path} has the joints {listed(logged, 20)}, and {arm.name} has {listed(names, 20)}."
    if not matches:
        example = ",".join(map("=".join, zip(names, logged, strict=False)))
        raise OtherJointsError(both + f" Say which is which, as in: --joints {example}" * (len(logged) >= len(names)))
    if len(matches) > 1:
        raise InputError(f"{both} Say which arm is meant: {_choices(matches)}")
    return dict(zip(names, matches[0], strict=True))


def _matches(names: list[str], logged: Sequence[str]) -> list[list[str]]:
    """Every set of logged names that is `names` but for spelling, a prefix, or counting from 0.

    A prefix that `names` have too, such as `left`, decides between two arms.
    """
    keys = {joint_key(name): name for name in logged}
    wanted = [joint_key(name).split() for name in names]
    while all(len(words) > 1 and words[0] == wanted[0][0] for words in wanted):
        wanted = [words[1:] for words in wanted]
    ends, numbers = [" ".join(words) for words in wanted], [str(number) for number in range(len(names) + 1)]
    matches = {}
    for prefix in [key.removesuffix(ends[0]) for key in keys if f" {key}".endswith(f" {ends[0]}")]:
        own = numbers[:-1] if ends == numbers[1:] and f"{prefix}0" in keys else ends
        if all(prefix + end in keys for end in own) and not is_gripper(prefix):
            matches[prefix] = [keys[prefix + end] for end in own]
    alike = [each for prefix, each in matches.items() if prefix and {*prefix.split()} <= {*joint_key(names[0]).split()}]
    return alike or list(matches.values()) if len(keys) == len(logged) else []
