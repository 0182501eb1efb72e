from robopg.wire.generated import control_pb2 as _control_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class LogSetup(_message.Message):
    __slots__ = ("format", "time", "robopg", "arm", "contract", "digest")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ROBOPG_FIELD_NUMBER: _ClassVar[int]
    ARM_FIELD_NUMBER: _ClassVar[int]
    CONTRACT_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    format: int
    time: float
    robopg: str
    arm: str
    contract: str
    digest: str
    def __init__(self, format: _Optional[int] = ..., time: _Optional[float] = ..., robopg: _Optional[str] = ..., arm: _Optional[str] = ..., contract: _Optional[str] = ..., digest: _Optional[str] = ...) -> None: ...

class LogTick(_message.Message):
    __slots__ = ("time", "measured_at", "position", "velocity", "torque", "command", "feedforward", "limits", "episode", "sequence", "missed")
    TIME_FIELD_NUMBER: _ClassVar[int]
    MEASURED_AT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_FIELD_NUMBER: _ClassVar[int]
    TORQUE_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    FEEDFORWARD_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    time: float
    measured_at: float
    position: _containers.RepeatedScalarFieldContainer[float]
    velocity: _containers.RepeatedScalarFieldContainer[float]
    torque: _containers.RepeatedScalarFieldContainer[float]
    command: _control_pb2.Command
    feedforward: _containers.RepeatedScalarFieldContainer[float]
    limits: _containers.RepeatedScalarFieldContainer[int]
    episode: int
    sequence: int
    missed: int
    def __init__(self, time: _Optional[float] = ..., measured_at: _Optional[float] = ..., position: _Optional[_Iterable[float]] = ..., velocity: _Optional[_Iterable[float]] = ..., torque: _Optional[_Iterable[float]] = ..., command: _Optional[_Union[_control_pb2.Command, _Mapping]] = ..., feedforward: _Optional[_Iterable[float]] = ..., limits: _Optional[_Iterable[int]] = ..., episode: _Optional[int] = ..., sequence: _Optional[int] = ..., missed: _Optional[int] = ...) -> None: ...

class LogDecision(_message.Message):
    __slots__ = ("time", "sequence", "episode", "state", "action", "latency", "digest")
    TIME_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    LATENCY_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    time: float
    sequence: int
    episode: int
    state: _control_pb2.ArmState
    action: _containers.RepeatedScalarFieldContainer[float]
    latency: float
    digest: str
    def __init__(self, time: _Optional[float] = ..., sequence: _Optional[int] = ..., episode: _Optional[int] = ..., state: _Optional[_Union[_control_pb2.ArmState, _Mapping]] = ..., action: _Optional[_Iterable[float]] = ..., latency: _Optional[float] = ..., digest: _Optional[str] = ...) -> None: ...

class LogEpisode(_message.Message):
    __slots__ = ("index", "start", "end", "goal", "distance", "outcome")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    index: int
    start: float
    end: float
    goal: _containers.RepeatedScalarFieldContainer[float]
    distance: float
    outcome: str
    def __init__(self, index: _Optional[int] = ..., start: _Optional[float] = ..., end: _Optional[float] = ..., goal: _Optional[_Iterable[float]] = ..., distance: _Optional[float] = ..., outcome: _Optional[str] = ...) -> None: ...

class LogEvent(_message.Message):
    __slots__ = ("time", "state", "text")
    TIME_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    time: float
    state: str
    text: str
    def __init__(self, time: _Optional[float] = ..., state: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class LogSource(_message.Message):
    __slots__ = ("format", "robopg", "joints", "si", "rate", "cut_short", "notes")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ROBOPG_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    SI_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    format: int
    robopg: str
    joints: _containers.RepeatedScalarFieldContainer[str]
    si: bool
    rate: float
    cut_short: bool
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, format: _Optional[int] = ..., robopg: _Optional[str] = ..., joints: _Optional[_Iterable[str]] = ..., si: _Optional[bool] = ..., rate: _Optional[float] = ..., cut_short: _Optional[bool] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class LogSample(_message.Message):
    __slots__ = ("time", "run", "episode", "value")
    TIME_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    EPISODE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    time: float
    run: int
    episode: int
    value: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, time: _Optional[float] = ..., run: _Optional[int] = ..., episode: _Optional[int] = ..., value: _Optional[_Iterable[float]] = ...) -> None: ...
