"""Messages gathered into arrays, a row at a time. Rows are packed as they come: a log holds millions."""

from array import array

import numpy as np

from robopg.control.spec import ControlSpec
from robopg.control.state import ArmState, Command, Input
from robopg.logs.log import Decisions, Ticks
from robopg.wire.generated.log_pb2 import LogDecision, LogTick
from robopg.wire.state import sized, state_arrays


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
        self._spec, self._joints = spec, len(spec.arm.joints)
        self._times, self._values, self._counts, self._actions = array("d"), array("d"), array("q"), array("f")
        self._inputs = {name: array("d") for name in spec.inputs}

    def add(self, decision: LogDecision) -> None:
        state = state_arrays(decision.state, self._spec)
        self._times.extend((decision.time, decision.latency if decision.HasField("latency") else np.nan, state.age[0]))
        self._counts.extend((decision.sequence, decision.episode, bool(decision.action)))
        self._actions.extend(sized(decision.action or [np.nan] * self._joints, self._joints, "action"))
        for part in (state.position, state.velocity, *state.command):
            self._values.frombytes(part.tobytes())
        for name, (value, age) in state.inputs.items():
            self._inputs[name].extend((*value[0], age[0]))

    def arrays(self) -> Decisions:
        time, latency, age = np.asarray(self._times).reshape(-1, 3).T
        sequence, episode, answered = np.asarray(self._counts).reshape(-1, 3).T
        values = np.asarray(self._values).reshape(-1, 2 + len(Command._fields), self._joints)
        position, velocity, *command = values.swapaxes(0, 1)
        points = {name: np.asarray(values).reshape(-1, 4) for name, values in self._inputs.items()}
        inputs = {name: Input(rows[:, :3], rows[:, 3]) for name, rows in points.items()}
        return Decisions(
            time=time,
            sequence=sequence,
            episode=episode,
            state=ArmState(position, velocity, age, Command(*command), inputs),
            answered=answered.astype(bool),
            action=np.asarray(self._actions).reshape(-1, self._joints),
            latency=latency,
        )
