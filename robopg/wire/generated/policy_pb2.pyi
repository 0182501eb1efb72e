from robopg.wire.generated import control_pb2 as _control_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeRequest(_message.Message):
    __slots__ = ("policy",)
    POLICY_FIELD_NUMBER: _ClassVar[int]
    policy: str
    def __init__(self, policy: _Optional[str] = ...) -> None: ...

class DescribeReply(_message.Message):
    __slots__ = ("name", "digest", "device", "observation_size", "action_size", "contract_json", "version", "joints", "inputs", "tick", "period", "delay", "max_measurement_age", "goal_box", "arm_json")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_SIZE_FIELD_NUMBER: _ClassVar[int]
    ACTION_SIZE_FIELD_NUMBER: _ClassVar[int]
    CONTRACT_JSON_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    MAX_MEASUREMENT_AGE_FIELD_NUMBER: _ClassVar[int]
    GOAL_BOX_FIELD_NUMBER: _ClassVar[int]
    ARM_JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    digest: str
    device: str
    observation_size: int
    action_size: int
    contract_json: str
    version: str
    joints: _containers.RepeatedCompositeFieldContainer[JointDescription]
    inputs: _containers.RepeatedCompositeFieldContainer[InputDescription]
    tick: float
    period: float
    delay: float
    max_measurement_age: float
    goal_box: Box
    arm_json: str
    def __init__(self, name: _Optional[str] = ..., digest: _Optional[str] = ..., device: _Optional[str] = ..., observation_size: _Optional[int] = ..., action_size: _Optional[int] = ..., contract_json: _Optional[str] = ..., version: _Optional[str] = ..., joints: _Optional[_Iterable[_Union[JointDescription, _Mapping]]] = ..., inputs: _Optional[_Iterable[_Union[InputDescription, _Mapping]]] = ..., tick: _Optional[float] = ..., period: _Optional[float] = ..., delay: _Optional[float] = ..., max_measurement_age: _Optional[float] = ..., goal_box: _Optional[_Union[Box, _Mapping]] = ..., arm_json: _Optional[str] = ...) -> None: ...

class JointDescription(_message.Message):
    __slots__ = ("name", "min_position", "max_position", "max_speed", "max_acceleration", "max_jerk", "max_lead")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MIN_POSITION_FIELD_NUMBER: _ClassVar[int]
    MAX_POSITION_FIELD_NUMBER: _ClassVar[int]
    MAX_SPEED_FIELD_NUMBER: _ClassVar[int]
    MAX_ACCELERATION_FIELD_NUMBER: _ClassVar[int]
    MAX_JERK_FIELD_NUMBER: _ClassVar[int]
    MAX_LEAD_FIELD_NUMBER: _ClassVar[int]
    name: str
    min_position: float
    max_position: float
    max_speed: float
    max_acceleration: float
    max_jerk: float
    max_lead: float
    def __init__(self, name: _Optional[str] = ..., min_position: _Optional[float] = ..., max_position: _Optional[float] = ..., max_speed: _Optional[float] = ..., max_acceleration: _Optional[float] = ..., max_jerk: _Optional[float] = ..., max_lead: _Optional[float] = ...) -> None: ...

class InputDescription(_message.Message):
    __slots__ = ("name", "size", "frame", "unit", "max_age")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    MAX_AGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    size: int
    frame: str
    unit: str
    max_age: float
    def __init__(self, name: _Optional[str] = ..., size: _Optional[int] = ..., frame: _Optional[str] = ..., unit: _Optional[str] = ..., max_age: _Optional[float] = ...) -> None: ...

class Box(_message.Message):
    __slots__ = ("low", "high")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    low: _containers.RepeatedScalarFieldContainer[float]
    high: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, low: _Optional[_Iterable[float]] = ..., high: _Optional[_Iterable[float]] = ...) -> None: ...

class Observation(_message.Message):
    __slots__ = ("value",)
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, value: _Optional[_Iterable[float]] = ...) -> None: ...

class ActRequest(_message.Message):
    __slots__ = ("sequence", "policy", "state", "observation", "seed")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    policy: str
    state: _control_pb2.ArmState
    observation: Observation
    seed: int
    def __init__(self, sequence: _Optional[int] = ..., policy: _Optional[str] = ..., state: _Optional[_Union[_control_pb2.ArmState, _Mapping]] = ..., observation: _Optional[_Union[Observation, _Mapping]] = ..., seed: _Optional[int] = ...) -> None: ...

class ActReply(_message.Message):
    __slots__ = ("sequence", "digest", "action", "path", "target", "expiry", "limits", "stopping")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    EXPIRY_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    STOPPING_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    digest: str
    action: _containers.RepeatedScalarFieldContainer[float]
    path: _control_pb2.Command
    target: _control_pb2.Command
    expiry: float
    limits: _containers.RepeatedScalarFieldContainer[int]
    stopping: bool
    def __init__(self, sequence: _Optional[int] = ..., digest: _Optional[str] = ..., action: _Optional[_Iterable[float]] = ..., path: _Optional[_Union[_control_pb2.Command, _Mapping]] = ..., target: _Optional[_Union[_control_pb2.Command, _Mapping]] = ..., expiry: _Optional[float] = ..., limits: _Optional[_Iterable[int]] = ..., stopping: _Optional[bool] = ...) -> None: ...
