"""The client of a driver that waits for jobs."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from robopg.errors import InputError, RobopgError
from robopg.wire.address import parse_address
from robopg.wire.credentials import trust
from robopg.wire.generated import driver_pb2 as messages
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.status import Code, Status
from robopg.wire.service import DRIVER_SERVICE, denial, printable

_CONNECT_TIME, _FEED_TIME = 10.0, 1.0
_RETRIES = (0.0, 0.1, 0.5)


class DriverClient:
    """Each method is one call of `DriverService`, and returns its reply."""

    def __init__(self, address: str, *, tls: str | Path | None = None) -> None:
        """`tls` is the folder of an operator's or an admin's certificate."""
        self._address, self._trust = parse_address(address), trust(tls, Role.DRIVER)
        self._feeding: Channel | None = None

    def feed(self, name: str, value: Iterable[float], age: float = 0.0, frame: str = "base") -> None:
        """As `Driver.feed`. One thread at a time may call it, and it keeps its connection until `close`."""
        made, kept = time.monotonic(), self._feeding is not None
        if self._feeding is None:
            self._feeding = Channel(self._address, self._trust)
            self._feeding.connect(_FEED_TIME)
        late = time.monotonic() - made if age >= 0 else 0
        request = messages.FeedRequest(name=name, value=list(value), age=age + late, frame=frame)
        try:
            self._feeding.call(f"/{DRIVER_SERVICE}/Feed", request.SerializeToString(), _FEED_TIME)
        except Status as error:
            self.close()
            if not (kept and error.code is Code.UNAVAILABLE):
                raise self._explained(error) from error
            self.feed(name, request.value, age + time.monotonic() - made, frame)  # the driver may have started anew

    def close(self) -> None:
        if self._feeding:
            self._feeding.close()
        self._feeding = None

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
        try:
            return reply.FromString(self._exchange(f"/{DRIVER_SERVICE}/{method}", request.SerializeToString(), timeout))
        except Status as error:
            raise self._explained(error) from error

    def _explained(self, error: Status) -> RobopgError:
        if error.code is Code.INVALID_ARGUMENT:
            return InputError(printable(error))
        if error.code is Code.FAILED_PRECONDITION:
            return RobopgError(printable(error))
        absent = f"No driver answers at {self._address}. Start one with: robopg drive --wait"
        return RobopgError(denial(error, self._address) or absent)

    def _exchange(self, path: str, request: bytes, timeout: float | None) -> bytes:
        """An order is sent again only if the other end says that it never took it: none may be carried out twice."""
        pauses = iter(_RETRIES)
        while True:
            with Channel(self._address, self._trust) as channel:
                channel.connect(_CONNECT_TIME)
                try:
                    return channel.call(path, request, timeout)
                except Status:
                    if not channel.turned_away or (pause := next(pauses, None)) is None:
                        raise
            time.sleep(pause)
