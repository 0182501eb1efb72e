"""What a policy would have been asked at each moment of a log, and what was done there."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Floats, Integers
from robopg.control.channels import JointSpeedChannel
from robopg.control.envelope import Envelope
from robopg.control.spec import GOAL, ControlSpec
from robopg.control.state import ArmState, Command, Input
from robopg.control.terms import POINT
from robopg.errors import InputError
from robopg.logs import Log, Recording, Signal, Trace
from robopg.offline.audit import commands_are_states
from robopg.offline.clips import sampled, unpaused

HINDSIGHT = 1.0
"""With no goal in the log, the goal is where the tool was this much later, s."""


class Situations(NamedTuple):
    path: Path
    arm: Arm
    time: Floats
    states: ArmState
    actions: Floats | None
    """None where the log has no commands."""
    digest: str | None = None
    """Of the policy that drove, if one of ours did."""

    def only(self, rows: Integers) -> "Situations":
        states = self.states
        inputs = {name: Input(value[rows], age[rows]) for name, (value, age) in states.inputs.items()}
        command = Command(*(part[rows] for part in states.command))
        chosen = ArmState(states.position[rows], states.velocity[rows], states.age[rows], command, inputs)
        actions = None if self.actions is None else self.actions[rows]
        return self._replace(time=self.time[rows], states=chosen, actions=actions)


def of_drive(log: Log) -> Situations:
    """The very requests, where a finite answer came in time."""
    decisions = log.decisions
    rows = np.flatnonzero(np.isfinite(decisions.action).all(axis=1))
    impossible = rows[~Envelope(log.arm).admits(decisions.state.command)[rows]]
    if len(impossible):
        raise InputError(
            f"{log.path}: the command in decision {decisions.sequence[impossible[0]]} is outside "
            f"{log.arm.name}'s limits, so no robopg driver sent it."
        )
    actions = decisions.action.astype(np.float64)
    return Situations(log.path, log.arm, decisions.time, decisions.state, actions, log.digest).only(rows)


def of_recording(recording: Recording, spec: ControlSpec, arm: Arm, notes: list[str]) -> Iterator[Situations]:
    """One for each episode, at the policy's rate. The logged action is the one that gives the commands' speed."""
    real = not commands_are_states(recording)
    channel = spec.action if isinstance(spec.action, JointSpeedChannel) and spec.gripper != "action" else None
    if channel is None:
        notes.append("The policy's actions are not joint speeds, so only a drive's log has any to compare with.")
    if not all(GOAL in each.inputs for each in recording.episodes):
        notes.append(f"{recording.path} has no goal, so the goal is where the tool was {HINDSIGHT:g} s later.")
    for episode in recording.episodes:
        if not (measured := sampled(episode.position)).all():
            notes.append(
                f"Left out what {recording.path} has with no position of {list(arm.joints)[measured.argmin()]}."
            )
            continue
        if not (commanded := real and sampled(episode.command).all()):
            notes.append(f"Where {recording.path} has no real commands, there is no action to compare with.")
        # A command's speed is taken over the period before, which after a pause was not logged.
        stretches = enumerate(unpaused(episode.position))
        time = np.concatenate(
            [
                np.arange(first + spec.period * (n > 0), last - 2 * spec.period, spec.period)
                for n, (first, last) in stretches
            ]
        )
        target = episode.command if commanded and episode.command else episode.position
        lead = (spec.timing.delay - 1) * arm.tick
        before, now, after = (target.at(time + lead + shift) for shift in (-spec.period, 0, spec.period))
        command = Command(now, (now - before) / spec.period, np.zeros_like(now))
        position, age = episode.position.at(time), np.full(len(time), arm.tick)
        moved = episode.position.at(time + spec.period / 2) - episode.position.at(time - spec.period / 2)
        states = ArmState(position, moved / spec.period, age, command, _inputs(episode, time, spec))
        actions = channel.action_for((after - now) / spec.period) if commanded and channel else None
        yield Situations(recording.path, arm, time, states, actions)


def _inputs(episode: Trace, time: Floats, spec: ControlSpec) -> dict[str, Input]:
    sizes = spec.layout.sizes
    inputs = {name: latest(signal, time, sizes[name]) for name, signal in episode.inputs.items() if name in sizes}
    if GOAL not in inputs:
        pose = Kinematics(spec.arm).pose(episode.position.at(time + HINDSIGHT))
        inputs[GOAL] = Input(pose[:, : sizes[GOAL]], np.zeros(len(time)))
    return inputs


def latest(signal: Signal, time: Floats, size: int = POINT) -> Input:
    """Its first `size` values as they last stood at each time, or else as they first did."""
    known = np.isfinite(signal.value[:, :size]).all(axis=1) & np.isfinite(signal.time)
    order = np.flatnonzero(known)[np.argsort(signal.time[known], kind="stable")]
    if not len(order):
        return Input(np.full((len(time), size), np.nan), np.zeros(len(time)))
    rows = order[np.maximum(np.searchsorted(signal.time[order], time, side="right") - 1, 0)]
    return Input(signal.value[rows, :size], np.maximum(time - signal.time[rows], 0))
