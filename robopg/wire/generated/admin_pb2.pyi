from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ServerStatus(_message.Message):
    __slots__ = ("robopg", "policies", "clients", "max_streams", "stopping")
    ROBOPG_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    CLIENTS_FIELD_NUMBER: _ClassVar[int]
    MAX_STREAMS_FIELD_NUMBER: _ClassVar[int]
    STOPPING_FIELD_NUMBER: _ClassVar[int]
    robopg: str
    policies: _containers.RepeatedCompositeFieldContainer[PolicyVersion]
    clients: _containers.RepeatedCompositeFieldContainer[ConnectedClient]
    max_streams: int
    stopping: bool
    def __init__(self, robopg: _Optional[str] = ..., policies: _Optional[_Iterable[_Union[PolicyVersion, _Mapping]]] = ..., clients: _Optional[_Iterable[_Union[ConnectedClient, _Mapping]]] = ..., max_streams: _Optional[int] = ..., stopping: _Optional[bool] = ...) -> None: ...

class PolicyVersion(_message.Message):
    __slots__ = ("name", "version", "digest", "state", "problem", "streams")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    digest: str
    state: str
    problem: str
    streams: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., digest: _Optional[str] = ..., state: _Optional[str] = ..., problem: _Optional[str] = ..., streams: _Optional[int] = ...) -> None: ...

class ConnectedClient(_message.Message):
    __slots__ = ("address", "name", "role", "policy", "version", "seconds_connected", "requests")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SECONDS_CONNECTED_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    address: str
    name: str
    role: str
    policy: str
    version: str
    seconds_connected: int
    requests: int
    def __init__(self, address: _Optional[str] = ..., name: _Optional[str] = ..., role: _Optional[str] = ..., policy: _Optional[str] = ..., version: _Optional[str] = ..., seconds_connected: _Optional[int] = ..., requests: _Optional[int] = ...) -> None: ...

class RollbackRequest(_message.Message):
    __slots__ = ("name", "version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ...) -> None: ...
