"""What the emulator needs from the device side of a bus."""

from typing import Protocol


class Device(Protocol):
    """Everything between the host's port and the joints. It is built from the arm and its `Physics`."""

    @property
    def busy(self) -> bool:
        """Whether anything is on its way, to a motor or to the host."""

    def receive(self, data: bytes, now: float) -> None:
        """Bytes from the host, cut anywhere."""

    def advance(self, now: float) -> bytes:
        """Do what is due, and return the bytes for the host. Called after every step of the physics."""
