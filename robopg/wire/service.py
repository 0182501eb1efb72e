"""The services' names, and their failures in words."""

from robopg.wire.address import Address
from robopg.wire.generated import driver_pb2, policy_pb2
from robopg.wire.rpc.status import Code, Status

SERVICE: str = policy_pb2.DESCRIPTOR.services_by_name["PolicyService"].full_name
DRIVER_SERVICE: str = driver_pb2.DESCRIPTOR.services_by_name["DriverService"].full_name


def explain(status: Status, address: Address) -> str:
    """One line on a failed call."""
    if status.code in (Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED):
        return f"No policy server answers at {address}. Start one with: robopg serve POLICY --listen {address}"
    if status.code is Code.UNIMPLEMENTED:
        return f"The server at {address} is not a robopg policy server."
    return f"The server at {address} said: {printable(status)}"


def printable(status: Status) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in str(status))[:600]
