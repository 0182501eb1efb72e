"""A drive's log as a recording."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.spec import GOAL
from robopg.control.terms import POINT, POSE
from robopg.errors import InputError
from robopg.logs.batch import Batch, distinct
from robopg.logs.container import McapFile
from robopg.logs.episodes import cut
from robopg.logs.layout import TOPICS
from robopg.logs.log import Episode, Log, Ticks
from robopg.logs.protobuf import Messages
from robopg.logs.reader import read_episode
from robopg.logs.recording import INPUT, Recording, Signal, Trace
from robopg.logs.sheet import Numbers, UnmappedError
from robopg.logs.tables import TickTable
from robopg.policy.contract import EXCITATION, Contract
from robopg.wire.generated.control_pb2 import ArmState, Input
from robopg.wire.generated.log_pb2 import LogDecision, LogEpisode, LogSetup, LogTick


def read_drive(path: Path, file: McapFile, setup: LogSetup, batches: Iterable[Batch]) -> Recording:
    """The same as `as_recording(read_log(path))`, in less time and memory."""
    arm, ended = Arm.parse(json.loads(setup.arm), "its arm"), list[Episode]()
    ticks, asked = TickTable(len(arm.joints), signals_only=True), dict[str, list[Floats]]()
    for batch in batches:
        ticks.add(file.on_topic(batch, TOPICS[LogTick]))
        for name, rows in _asked(file.on_topic(batch, TOPICS[LogDecision])):
            asked.setdefault(name, []).append(rows)
        ended += map(read_episode, file.on_topic(batch, TOPICS[LogEpisode]).messages())
    inputs = _inputs(asked, ended, Contract.parse_json(setup.contract, "its contract") if setup.contract else None)
    return replace(_recording(path, arm, ticks.arrays(), inputs), cut_short=not file.finished)


def as_recording(log: Log) -> Recording:
    when = log.decisions.time, log.decisions.episode
    asked = {name: [np.column_stack([*when, given.value])] for name, given in log.decisions.state.inputs.items()}
    inputs = _inputs(asked, log.episodes, log.contract)
    return replace(_recording(log.path, log.arm, log.ticks, inputs), cut_short=log.cut_short)


def _recording(path: Path, arm: Arm, ticks: Ticks, inputs: Mapping[str, Floats]) -> Recording:
    if not len(ticks.time):
        raise UnmappedError(f"{path}: it has no ticks.")
    signals = {name: Signal(ticks.measured_at, getattr(ticks, name)) for name in ("position", "velocity", "torque")}
    sent = {
        "command": ticks.command.position,
        "command_velocity": ticks.command.velocity,
        "feedforward": ticks.feedforward,
    }
    signals |= {name: Signal(ticks.time, value) for name, value in sent.items()}
    labels: dict[str, Numbers] = dict.fromkeys(signals, ticks.episode)
    for name, rows in inputs.items():
        signals[INPUT + name], labels[INPUT + name] = Signal(rows[:, 0], rows[:, 2:]), rows[:, 1]
    episodes = tuple(trace for label, trace in cut(signals, labels) if label >= 0)
    return Recording(path, "robopg drive", tuple(arm.joints), True, (Trace.of(signals),), episodes, arm.rate, arm)


def _inputs(
    asked: Mapping[str, list[Floats]], ended: Sequence[Episode], contract: Contract | None
) -> dict[str, Floats]:
    """Rows of time, episode and value: as the decisions have them, but for a goal that stands, one at each change.

    An episode that a crash cut off has only its decisions to tell its goal.
    """
    if contract and contract.origin.algorithm == EXCITATION:
        return {}
    if contract and contract.control:  # a recording has places; what the driver works out is not one
        places = {GOAL} | {name for name, each in contract.control.fed.items() if each.size in (POINT, POSE)}
        asked = {name: pieces for name, pieces in asked.items() if name in places}
    moves = bool(contract and contract.task and contract.task.goal_speed)
    ended = () if moves else ended  # an episode's record has only the last of its goals
    told = [np.array([(it.start, it.number, *it.goal)]) for it in ended]
    numbers, inputs = np.array([it.number for it in ended]), {}
    untold = [rows[~np.isin(rows[:, 1], numbers)] for rows in asked.get(GOAL, ())]
    for name, pieces in {**asked, GOAL: told + untold}.items():
        if len({rows.shape[1] for rows in pieces}) > 1:
            raise InputError(f"its {name} is not always of one size.")
        if pieces and len(rows := np.vstack(pieces)):
            inputs[name] = rows
    if GOAL in inputs and not moves:
        rows = inputs[GOAL][np.argsort(inputs[GOAL][:, 0], kind="stable")]
        inputs[GOAL] = rows[np.diff(rows[:, 1:], axis=0, prepend=np.nan).any(axis=1)]
    return inputs


def _asked(batch: Batch) -> Iterator[tuple[str, Floats]]:
    """Rows of time, episode and value, for each input of these decisions."""
    decisions = Messages(batch.data, batch.start, batch.end)
    time, episode = decisions.double(LogDecision.TIME_FIELD_NUMBER), decisions.signed(LogDecision.EPISODE_FIELD_NUMBER)
    owners, states = decisions.inner(LogDecision.STATE_FIELD_NUMBER)
    rows, start, end = states.field(ArmState.INPUTS_FIELD_NUMBER)
    named, *extents = Messages(batch.data, start, end).field(Input.NAME_FIELD_NUMBER)
    names, codes = distinct(batch.data, *extents)
    for code, name in enumerate(names):
        own = named[codes == code]
        size = len(Input.FromString(batch.data[start[own[0]] : end[own[0]]]).value)
        value = Messages(batch.data, start[own], end[own]).doubles(Input.VALUE_FIELD_NUMBER, size or 3, name)
        yield name, np.column_stack([time[owners[rows[own]]], episode[owners[rows[own]]], value])
