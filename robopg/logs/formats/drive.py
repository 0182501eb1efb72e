"""A drive's log as a recording."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.logs.batch import Batch, Store, distinct
from robopg.logs.container import McapFile
from robopg.logs.episodes import cut
from robopg.logs.layout import TOPICS
from robopg.logs.protobuf import Messages
from robopg.logs.recording import INPUT, Recording, Signal, Trace
from robopg.logs.sheet import UnmappedError
from robopg.policy.contract import EXCITATION, Contract
from robopg.wire.generated.control_pb2 import ArmState, Command, Input
from robopg.wire.generated.log_pb2 import LogDecision, LogEpisode, LogSetup, LogTick

_MEASURED = {
    "position": LogTick.POSITION_FIELD_NUMBER,
    "velocity": LogTick.VELOCITY_FIELD_NUMBER,
    "torque": LogTick.TORQUE_FIELD_NUMBER,
}
_COMMANDED = {"command": Command.POSITION_FIELD_NUMBER, "command_velocity": Command.VELOCITY_FIELD_NUMBER}


def on_topic(file: McapFile, batch: Batch, topic: str) -> Batch:
    return batch.only(np.isin(batch.channel, [key for key, channel in file.channels.items() if channel.topic == topic]))


def read_drive(path: Path, file: McapFile, setup: LogSetup, batches: Iterable[Batch]) -> Recording:
    arm, store = Arm.parse(json.loads(setup.arm), "its arm"), Store()
    names, ended = dict[str, None](), list[LogEpisode]()
    for batch in batches:
        ticks, decisions = (on_topic(file, batch, TOPICS[kind]) for kind in (LogTick, LogDecision))
        _add_ticks(Messages(ticks.data, ticks.start, ticks.end), len(arm.joints), store)
        names |= dict.fromkeys(_add_inputs(Messages(batch.data, decisions.start, decisions.end), batch.data, store))
        ended += map(LogEpisode.FromString, on_topic(file, batch, TOPICS[LogEpisode]).messages())
    if not len(store["time"]):
        raise UnmappedError("it has no ticks.")
    times = dict.fromkeys(_MEASURED, store["measured_at"]) | dict.fromkeys((*_COMMANDED, "feedforward"), store["time"])
    signals = {name: Signal(time, store.by_column(name, len(arm.joints))) for name, time in times.items()}
    labels = dict.fromkeys(signals, store["episode"])
    excited = setup.contract and Contract.parse_json(setup.contract, "its contract").origin.algorithm == EXCITATION
    for name in () if excited else {"goal": None} | names:
        rows = store[INPUT + name].reshape(-1, 5)
        if name == "goal":  # an episode that a crash cut off has only its decisions to tell
            told = np.array([(it.start, it.index, *it.goal) for it in ended if len(it.goal) == 3]).reshape(-1, 5)
            rows = np.vstack([told, rows[~np.isin(rows[:, 1], told[:, 1])]])
            rows = rows[np.argsort(rows[:, 0], kind="stable")]
            rows = rows[np.diff(rows[:, 1:], axis=0, prepend=np.nan).any(axis=1)]
        if len(rows):
            signals[INPUT + name], labels[INPUT + name] = Signal(rows[:, 0], rows[:, 2:]), rows[:, 1]
    episodes = tuple(trace for label, trace in cut(signals, labels) if label >= 0)
    joints, runs = tuple(arm.joints), (Trace.of(signals),)
    return Recording(path, "robopg drive", joints, True, runs, episodes, arm.rate, arm, cut_short=not file.finished)


def _add_ticks(ticks: Messages, joints: int, store: Store) -> None:
    store.add("time", ticks.double(LogTick.TIME_FIELD_NUMBER))
    store.add("measured_at", ticks.double(LogTick.MEASURED_AT_FIELD_NUMBER))
    store.add("episode", ticks.signed(LogTick.EPISODE_FIELD_NUMBER))
    for name, number in (_MEASURED | {"feedforward": LogTick.FEEDFORWARD_FIELD_NUMBER}).items():
        store.add(name, ticks.doubles(number, joints, name))
    rows, commands = ticks.inner(LogTick.COMMAND_FIELD_NUMBER)
    if not np.array_equal(rows, np.arange(ticks.count)):
        raise InputError("a tick has no command.")
    for name, number in _COMMANDED.items():
        store.add(name, commands.doubles(number, joints, name))


def _add_inputs(decisions: Messages, data: bytes, store: Store) -> list[str]:
    """Rows of time, episode, x, y and z for each input. Returns their names."""
    owners, states = decisions.inner(LogDecision.STATE_FIELD_NUMBER)
    rows, inputs = states.inner(ArmState.INPUTS_FIELD_NUMBER)
    time, episode = decisions.double(LogDecision.TIME_FIELD_NUMBER), decisions.signed(LogDecision.EPISODE_FIELD_NUMBER)
    value = inputs.doubles(Input.VALUE_FIELD_NUMBER, 3, "input")
    table = np.column_stack([time[owners[rows]], episode[owners[rows]], value])
    named, start, end = inputs.field(Input.NAME_FIELD_NUMBER)
    names, codes = distinct(data, start, end)
    for code, name in enumerate(names):
        store.add(INPUT + name, table[named[codes == code]])
    return names
