"""What the emulator needs from the device side of a bus."""

import re
from typing import Protocol


class Device(Protocol):
    """Everything between the host's port and the joints. It is built from the arm and its `Physics`.

    Its servos meet the physics through `shafts(arm, physics)`, and answer to each shaft's `condition` as the real ones
    would. A motor is an index into those. `copy.deepcopy` must give an independent device, so keep no closures.
    """

    @property
    def boundary(self) -> re.Pattern[bytes]:
        """Matches, with no width, between two frames in either direction. Line faults strike whole frames."""

    @property
    def busy(self) -> bool:
        """Whether anything is on its way, to a motor or to the host."""

    def set_baud(self, baud: int) -> None:
        """The host has set its port to this speed. Until then it is the arm file's."""

    def receive(self, data: bytes, now: float) -> None:
        """Bytes from the host, cut anywhere."""

    def advance(self, now: float) -> bytes:
        """Do what is due, and return the bytes for the host. Called after every step of the physics."""

    def reboot(self, motor: int) -> None:
        """Its power has gone and come back: torque off, RAM and whole turns forgotten."""

    def change_mode(self, motor: int) -> None:
        """Someone has put it in a control mode that the driver does not use."""
