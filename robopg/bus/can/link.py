"""What a protocol on CAN needs from the way to the bus."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol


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

    def receive(self) -> list[Frame]: ...

    def close(self) -> None: ...
