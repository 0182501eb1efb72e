"""What a server says of itself. admin.proto describes each field."""

from typing import NamedTuple

from robopg.wire.generated import admin_pb2 as messages


class PolicyVersion(NamedTuple):
    name: str
    version: str
    digest: str
    state: str
    problem: str
    streams: int


class ConnectedClient(NamedTuple):
    address: str
    name: str
    role: str
    policy: str
    version: str
    seconds_connected: int
    requests: int


class ServerStatus(NamedTuple):
    robopg: str
    policies: list[PolicyVersion]
    clients: list[ConnectedClient]
    max_streams: int
    stopping: bool


def version_of(message: messages.PolicyVersion) -> PolicyVersion:
    return PolicyVersion._make(getattr(message, name) for name in PolicyVersion._fields)


def status_of(message: messages.ServerStatus) -> ServerStatus:
    clients = [ConnectedClient._make(getattr(it, name) for name in ConnectedClient._fields) for it in message.clients]
    policies = [version_of(each) for each in message.policies]
    return ServerStatus(message.robopg, policies, clients, message.max_streams, message.stopping)
