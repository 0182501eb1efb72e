"""Messages gathered into arrays, a row at a time. Rows are packed as they come: a log holds millions."""

from array import array

import numpy as np

from robopg.control.spec import ControlSpec
from robopg.control.state import Command
from robopg.logs.log import Decisions, Ticks
from robopg.wire.generated.log_pb2 import LogDecision, LogTick
from robopg.wire.state import StateRows, sized


class TickTable:
    _PER_JOINT = ("position", "velocity", "torque", "feedforward")

    def __init__(self, joints: int) -> None:
        self._joints = joints
        self._times, self._values, self._counts, self._limits = array("d"), array("d"), array("q"), array("I")

    def add(self, tick: LogTick) -> None:
        self._times.extend((tick.time, tick.measured_at))
        self._counts.extend((tick.episode, tick.sequence, tick.missed))
        self._limits.extend(sized(tick.limits, self._joints, "limits"))
        for name in self._PER_JOINT:
            self._values.extend(sized(getattr(tick, name), self._joints, name))
        for name in Command._fields:
            self._values.extend(sized(getattr(tick.command, name), self._joints, f"command.{name}"))

    def arrays(self) -> Ticks:
        time, measured_at = np.asarray(self._times).reshape(-1, 2).T
        episode, sequence, missed = np.asarray(self._counts).reshape(-1, 3).T
        values = np.asarray(self._values).reshape(-1, len(self._PER_JOINT + Command._fields), self._joints)
        position, velocity, torque, feedforward, *command = values.swapaxes(0, 1)
        return Ticks(
            time=time,
            measured_at=measured_at,
            position=position,
            velocity=velocity,
            torque=torque,
            command=Command(*command),
            feedforward=feedforward,
            limits=np.asarray(self._limits).astype(np.uint16).reshape(-1, self._joints),
            episode=episode,
            sequence=sequence,
            missed=missed,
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
