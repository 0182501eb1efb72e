"""The client of a driver that waits for jobs."""

from collections.abc import Iterable
from typing import Any

from robopg.errors import InputError, RobopgError
from robopg.wire.address import parse_address
from robopg.wire.generated import driver_pb2 as messages
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.status import Code, Status
from robopg.wire.service import DRIVER_SERVICE, printable

_CONNECT_TIME = 10.0


class DriverClient:
    """Each method is one call of `DriverService`, and returns its reply."""

    def __init__(self, address: str) -> None:
        self._address = parse_address(address)

    def reach(self, goal: Iterable[float]) -> messages.ReachReply:
        return self._call("Reach", messages.ReachRequest(goal=goal), messages.ReachReply, timeout=None)

    def grip(self, opening: float) -> messages.DriverStatus:
        return self._call("Grip", messages.GripRequest(opening=opening))

    def cancel(self) -> messages.DriverStatus:
        return self._call("Cancel", messages.DriverRequest())

    def reset(self) -> messages.DriverStatus:
        return self._call("Reset", messages.DriverRequest())

    def park(self) -> messages.DriverStatus:
        return self._call("Park", messages.DriverRequest())

    def status(self) -> messages.DriverStatus:
        return self._call("Status", messages.DriverRequest())

    def _call(self, method: str, request: Any, reply: Any = messages.DriverStatus, timeout: float | None = 10) -> Any:
        with Channel(self._address) as channel:
            channel.connect(_CONNECT_TIME)
            try:
                return reply.FromString(
                    channel.call(f"/{DRIVER_SERVICE}/{method}", request.SerializeToString(), timeout)
                )
            except Status as error:
                if error.code is Code.INVALID_ARGUMENT:
                    raise InputError(printable(error)) from error
                if error.code is Code.FAILED_PRECONDITION:
                    raise RobopgError(printable(error)) from error
                raise RobopgError(
                    f"No driver answers at {self._address}. Start one with: robopg drive --wait"
                ) from error
