"""The services' names, and their failures in words."""

import grpc

from robopg.wire.address import Address
from robopg.wire.generated import driver_pb2, policy_pb2

SERVICE: str = policy_pb2.DESCRIPTOR.services_by_name["PolicyService"].full_name
DRIVER_SERVICE: str = driver_pb2.DESCRIPTOR.services_by_name["DriverService"].full_name


def explain(error: grpc.RpcError, address: Address) -> str:
    """One line on a failed call."""
    if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
        return f"No policy server answers at {address}. Start one with: robopg serve POLICY --listen {address}"
    if error.code() == grpc.StatusCode.UNIMPLEMENTED:
        return f"The server at {address} is not a robopg policy server."
    return f"The server at {address} said: {printable(error)}"


def printable(error: grpc.RpcError) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in error.details() or error.code().name)[:600]
