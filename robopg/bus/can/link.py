"""What a protocol on CAN needs from the way to the bus."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

CLASSIC_FRAME, FD_FRAME = 135e-6, 57e-6
"""Eight bytes at 1 Mbit/s with the worst bit stuffing, s. FD has its data at 5 Mbit/s."""


class Frame(NamedTuple):
    """A data frame with an 11-bit id and at most 8 bytes."""

    id: int
    data: bytes
    fd: bool = False


class CanLink(Protocol):
    """Neither sending nor receiving waits; both raise `BusError` if the link is gone."""

    name: str

    def start(self) -> None:
        """Join the bus at 1 Mbit/s, able to hear CAN FD at 5 Mbit/s if the hardware is."""

    def send(self, frames: Iterable[Frame]) -> None: ...

    def receive(self) -> list[Frame]:
        """Those of 8 bytes that have arrived."""

    def close(self) -> None: ...
