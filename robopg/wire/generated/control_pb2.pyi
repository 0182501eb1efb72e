from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Limit(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LIMIT_NONE: _ClassVar[Limit]
    LIMIT_POSITION: _ClassVar[Limit]
    LIMIT_SPEED: _ClassVar[Limit]
    LIMIT_ACCELERATION: _ClassVar[Limit]
    LIMIT_JERK: _ClassVar[Limit]
    LIMIT_LEAD: _ClassVar[Limit]
    LIMIT_NOT_FINITE: _ClassVar[Limit]
    LIMIT_STALE: _ClassVar[Limit]
    LIMIT_TORQUE: _ClassVar[Limit]
    LIMIT_TOOL_SPEED: _ClassVar[Limit]
    LIMIT_WORKSPACE: _ClassVar[Limit]
    LIMIT_FLOOR: _ClassVar[Limit]
    LIMIT_KEEP_OUT: _ClassVar[Limit]
    LIMIT_SELF: _ClassVar[Limit]
LIMIT_NONE: Limit
LIMIT_POSITION: Limit
LIMIT_SPEED: Limit
LIMIT_ACCELERATION: Limit
LIMIT_JERK: Limit
LIMIT_LEAD: Limit
LIMIT_NOT_FINITE: Limit
LIMIT_STALE: Limit
LIMIT_TORQUE: Limit
LIMIT_TOOL_SPEED: Limit
LIMIT_WORKSPACE: Limit
LIMIT_FLOOR: Limit
LIMIT_KEEP_OUT: Limit
LIMIT_SELF: Limit

class Measurement(_message.Message):
    __slots__ = ("position", "velocity", "age")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_FIELD_NUMBER: _ClassVar[int]
    AGE_FIELD_NUMBER: _ClassVar[int]
    position: _containers.RepeatedScalarFieldContainer[float]
    velocity: _containers.RepeatedScalarFieldContainer[float]
    age: float
    def __init__(self, position: _Optional[_Iterable[float]] = ..., velocity: _Optional[_Iterable[float]] = ..., age: _Optional[float] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("position", "velocity", "acceleration")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    VELOCITY_FIELD_NUMBER: _ClassVar[int]
    ACCELERATION_FIELD_NUMBER: _ClassVar[int]
    position: _containers.RepeatedScalarFieldContainer[float]
    velocity: _containers.RepeatedScalarFieldContainer[float]
    acceleration: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, position: _Optional[_Iterable[float]] = ..., velocity: _Optional[_Iterable[float]] = ..., acceleration: _Optional[_Iterable[float]] = ...) -> None: ...

class Input(_message.Message):
    __slots__ = ("name", "value", "age")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    AGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: _containers.RepeatedScalarFieldContainer[float]
    age: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[_Iterable[float]] = ..., age: _Optional[float] = ...) -> None: ...

class ArmState(_message.Message):
    __slots__ = ("measurement", "command", "inputs")
    MEASUREMENT_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    measurement: Measurement
    command: Command
    inputs: _containers.RepeatedCompositeFieldContainer[Input]
    def __init__(self, measurement: _Optional[_Union[Measurement, _Mapping]] = ..., command: _Optional[_Union[Command, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[Input, _Mapping]]] = ...) -> None: ...
