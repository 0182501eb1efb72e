"""The services' names, and their failures in words."""

from robopg import events
from robopg.wire.address import Address
from robopg.wire.generated import admin_pb2, driver_pb2, policy_pb2
from robopg.wire.rpc.status import Code, Status

SERVICE: str = policy_pb2.DESCRIPTOR.services_by_name["PolicyService"].full_name
ADMIN_SERVICE: str = admin_pb2.DESCRIPTOR.services_by_name["AdminService"].full_name
DRIVER_SERVICE: str = driver_pb2.DESCRIPTOR.services_by_name["DriverService"].full_name


def explain(status: Status, address: Address) -> str:
    """One line on a failed call."""
    if status.code in (Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED):
        return f"No policy server answers at {address}. Start one with: robopg serve POLICY --listen {address}"
    if status.code is Code.UNIMPLEMENTED:
        return f"The server at {address} is not a robopg policy server."
    return denial(status, address) or f"The server at {address} said: {printable(status)}"


def denial(status: Status, address: Address) -> str | None:
    """One line, if the call failed for its certificate."""
    if status.code is Code.UNAUTHENTICATED:
        return f"There is no secure connection to {address}. {printable(status)}"
    if status.code is Code.PERMISSION_DENIED:
        return f"{address} does not allow that. {printable(status)}"
    return None


def printable(status: Status) -> str:
    return events.printable(status)[:600]
