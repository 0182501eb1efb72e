"""A drive's messages gathered into arrays as they come: a log holds millions."""

from array import array

import numpy as np

from robopg.control.spec import ControlSpec
from robopg.control.state import Command
from robopg.errors import InputError
from robopg.logs.batch import Batch, Store
from robopg.logs.log import Decisions, Ticks
from robopg.logs.protobuf import Messages
from robopg.wire.generated import control_pb2
from robopg.wire.generated.log_pb2 import LogDecision, LogTick
from robopg.wire.state import StateRows, sized

_TICK, _COMMAND = (
    {field.name: field.number for field in kind.DESCRIPTOR.fields} for kind in (LogTick, control_pb2.Command)
)
_PER_JOINT = "position", "velocity", "torque", "feedforward"


class TickTable:
    """With `signals_only`, what a `Recording` has no place for is left empty, which saves a fifth of the memory."""

    def __init__(self, joints: int, signals_only: bool = False) -> None:
        self._joints, self._whole, self._store = joints, not signals_only, Store()

    def add(self, batch: Batch) -> None:
        ticks, add = Messages(batch.data, batch.start, batch.end), self._store.add
        for name in ("time", "measured_at"):
            add(name, ticks.double(_TICK[name]))
        add("episode", ticks.signed(_TICK["episode"]))
        for name in _PER_JOINT:
            add(name, ticks.doubles(_TICK[name], self._joints, name))
        rows, commands = ticks.inner(_TICK["command"])
        if not np.array_equal(rows, np.arange(ticks.count)):
            raise InputError("a tick has no command.")
        for name in Command._fields if self._whole else ("position", "velocity"):
            add(f"command.{name}", commands.doubles(_COMMAND[name], self._joints, f"command.{name}"))
        if self._whole:
            add("sequence", ticks.signed(_TICK["sequence"]))
            add("missed", ticks.unsigned(_TICK["missed"]))
            add("limits", ticks.integers(_TICK["limits"], self._joints, "limits"))

    def arrays(self) -> Ticks:
        store, joints = self._store, self._joints
        position, velocity, torque, feedforward = (store.by_column(name, joints) for name in _PER_JOINT)
        command = Command(*(store.by_column(f"command.{name}", joints) for name in Command._fields))
        limits = store["limits"].astype(np.uint16).reshape(-1, joints)
        counts = (store[name].astype(np.int64) for name in ("episode", "sequence", "missed"))
        return Ticks(
            store["time"], store["measured_at"], position, velocity, torque, command, feedforward, limits, *counts
        )


class DecisionTable:
    def __init__(self, spec: ControlSpec) -> None:
        self._states, self._size = StateRows(spec), spec.action_size
        self._times, self._values, self._counts, self._actions = array("d"), array("d"), array("q"), array("f")

    def add(self, decision: LogDecision) -> None:
        self._values.extend(self._states.row(decision.state))
        self._times.extend((decision.time, decision.latency if decision.HasField("latency") else np.nan))
        self._counts.extend((decision.sequence, decision.episode, bool(decision.action)))
        self._actions.extend(sized(decision.action or [np.nan] * self._size, self._size, "action"))

    def arrays(self) -> Decisions:
        time, latency = np.asarray(self._times).reshape(-1, 2).T
        sequence, episode, answered = np.asarray(self._counts).reshape(-1, 3).T
        layout = self._states.layout
        return Decisions(
            time=time,
            sequence=sequence,
            episode=episode,
            state=layout.unpacked(np.asarray(self._values).reshape(-1, layout.width)),
            answered=answered.astype(bool),
            action=np.asarray(self._actions).reshape(-1, self._size),
            latency=latency,
        )
