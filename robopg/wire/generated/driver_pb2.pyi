from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReachRequest(_message.Message):
    __slots__ = ("goal",)
    GOAL_FIELD_NUMBER: _ClassVar[int]
    goal: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, goal: _Optional[_Iterable[float]] = ...) -> None: ...

class FeedRequest(_message.Message):
    __slots__ = ("name", "value", "age", "frame")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    AGE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: _containers.RepeatedScalarFieldContainer[float]
    age: float
    frame: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[_Iterable[float]] = ..., age: _Optional[float] = ..., frame: _Optional[str] = ...) -> None: ...

class FeedReply(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReachReply(_message.Message):
    __slots__ = ("outcome", "distance", "cause")
    class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        OUTCOME_UNSPECIFIED: _ClassVar[ReachReply.Outcome]
        REACHED: _ClassVar[ReachReply.Outcome]
        TIMED_OUT: _ClassVar[ReachReply.Outcome]
        CANCELLED: _ClassVar[ReachReply.Outcome]
        FAULT: _ClassVar[ReachReply.Outcome]
        FINISHED: _ClassVar[ReachReply.Outcome]
    OUTCOME_UNSPECIFIED: ReachReply.Outcome
    REACHED: ReachReply.Outcome
    TIMED_OUT: ReachReply.Outcome
    CANCELLED: ReachReply.Outcome
    FAULT: ReachReply.Outcome
    FINISHED: ReachReply.Outcome
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    outcome: ReachReply.Outcome
    distance: float
    cause: str
    def __init__(self, outcome: _Optional[_Union[ReachReply.Outcome, str]] = ..., distance: _Optional[float] = ..., cause: _Optional[str] = ...) -> None: ...

class GripRequest(_message.Message):
    __slots__ = ("opening",)
    OPENING_FIELD_NUMBER: _ClassVar[int]
    opening: float
    def __init__(self, opening: _Optional[float] = ...) -> None: ...

class DriverRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DriverStatus(_message.Message):
    __slots__ = ("state", "cause", "position")
    STATE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    state: str
    cause: str
    position: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, state: _Optional[str] = ..., cause: _Optional[str] = ..., position: _Optional[_Iterable[float]] = ...) -> None: ...
