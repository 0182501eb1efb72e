"""Choosing a recording's joints: as a mapping says, or as an arm has them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.logs.choosing import pattern
from robopg.logs.mapping import ANGLES, JointMapping, LogMapping
from robopg.logs.naming import is_gripper, joint_key
from robopg.logs.recording import SIGNALS, Recording, Signal, Trace
from robopg.logs.sheet import listed
from robopg.settings import suggestion

Choice = dict[str, tuple[int, JointMapping]]
"""Each joint's new name, its place among the logged ones, and how its values change."""


def kept(logged: Sequence[str], mapping: LogMapping) -> Choice:
    choice: Choice = {}
    for name, joint in (mapping.joints or {"*": JointMapping()}).items():
        wanted = joint.logged or name
        if wanted in logged:
            choice[name] = logged.index(wanted), joint
        elif joint.logged is None and (alike := [other for other in logged if pattern(name).fullmatch(other)]):
            choice |= {other: (logged.index(other), joint) for other in alike}
        else:
            raise InputError(f"it has no joint {wanted!r}.{suggestion(wanted, logged)} It has: {listed(logged, 30)}.")
    return choice


def with_joints(recording: Recording, choice: Choice) -> Recording:
    places, joints = (list(part) for part in zip(*choice.values(), strict=True))
    changes = np.array([(joint.sign, joint.scale or 1, joint.offset) for joint in joints], dtype=np.float64)
    sign, scale, offset = (changes if recording.si else changes * 0 + (1, 1, 0)).T

    def change(trace: Trace) -> Trace:
        signals = trace.signals()
        for name in signals.keys() & SIGNALS:
            time, value = signals[name]
            value = value[:, places] * (sign if name in ("torque", "feedforward") else sign * scale)
            value += offset if name in ("position", "command") else 0
            rows = ~np.isnan(value).all(axis=1)
            signals[name] = Signal(time, value) if rows.all() else Signal(time[rows], value[rows])
        return Trace.of({name: signal for name, signal in signals.items() if len(signal.time) or name == "position"})

    if places != list(range(len(recording.joints))) or (changes != (1, 1, 0)).any():
        recording = recording.changed(change)
    runs, episodes = (
        tuple(it for it in each if len(it.position.time)) for each in (recording.runs, recording.episodes)
    )
    if not runs:
        raise InputError(f"no position of {listed(choice)} was logged.")
    return replace(recording, joints=tuple(choice), runs=runs, episodes=episodes)


def as_mapped(recording: Recording, mapping: LogMapping) -> Recording:
    return with_joints(recording, kept(recording.joints, mapping)) if mapping.joints else recording


def with_units(recording: Recording, mapping: LogMapping) -> Recording:
    """As `mapping` has it, for one that was converted before its units were known."""
    choice = kept(recording.joints, mapping)
    si = all(joint.unit or joint.scale or mapping.unit for _, joint in choice.values())
    for name, (place, joint) in choice.items():
        scale = (joint.scale or 1) * ANGLES[joint.unit or mapping.unit or "rad"]
        choice[name] = place, joint.model_copy(update={"scale": scale})
    return with_joints(replace(recording, si=si), choice)


def on_arm(recording: Recording, arm: Arm) -> Recording:
    """With exactly the arm's joints, in the arm's order and under its names."""
    names = logged_as(recording, arm)
    if list(names) != list(names.values()):
        note = f"{listed(names.values(), 4)} were taken as {arm.name}'s {listed(names, 4)}."
        recording = replace(recording, notes=(*recording.notes, note))
    choice = {name: (recording.joints.index(other), JointMapping()) for name, other in names.items()}
    return with_joints(recording, choice)


def logged_as(recording: Recording, arm: Arm) -> dict[str, str]:
    """What the recording calls each of the arm's joints. An error unless its units are known."""
    if not recording.si:
        raise InputError(
            f"{recording.path} does not state its units: give --unit rad or --unit deg, or each joint's scale in a "
            "--mapping. `robopg inspect` says what they look like."
        )
    names, logged = list(arm.joints), recording.joints
    matches = [names] if set(names) <= set(logged) else _matches(names, logged)
    if len(matches) != 1:
        example = ",".join(f"{name}={other}" for name, other in zip(names, (*matches, logged)[0], strict=False))
        raise InputError(
            f"{recording.path} has the joints {listed(logged, 20)}, and {arm.name} has {listed(names, 20)}. "
            f"Say which {'arm is meant' if matches else 'is which'}, as in: --joints {example}"
        )
    return dict(zip(names, matches[0], strict=True))


def _matches(names: list[str], logged: Sequence[str]) -> list[list[str]]:
    """Every set of logged names that is `names` but for spelling, a prefix, or counting from 0."""
    keys = {joint_key(name): name for name in logged}
    wanted = [joint_key(name).split() for name in names]
    while all(len(words) > 1 and words[0] == wanted[0][0] for words in wanted):
        wanted = [words[1:] for words in wanted]
    ends, numbers = [" ".join(words) for words in wanted], [str(number) for number in range(len(names) + 1)]
    matches = []
    for prefix in [key.removesuffix(ends[0]) for key in keys if f" {key}".endswith(f" {ends[0]}")]:
        own = numbers[:-1] if ends == numbers[1:] and f"{prefix}0" in keys else ends
        if all(prefix + end in keys for end in own) and not is_gripper(prefix):
            matches.append([keys[prefix + end] for end in own])
    return matches if len(keys) == len(logged) else []
