"""Choosing a recording's joints, and changing their values, as a mapping says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robopg.errors import InputError
from robopg.logs.choosing import pattern
from robopg.logs.mapping import ANGLES, JointMapping, LogMapping
from robopg.logs.recording import SIGNALS, Recording, Signal, Trace
from robopg.logs.sheet import OtherJointsError, listed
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
            hint = suggestion(wanted, logged)
            raise OtherJointsError(f"it has no joint {wanted!r}.{hint} It has: {listed(logged, 30)}.")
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
