"""What the host sent, where faults keep it from the arm.

The twin is a copy of the device that stays healthy, on a clean line, and moves nothing. The judge takes the host's
commands from it. So a lost set-point leaves no gap to guess at, and a motor that goes limp while its twin holds was not
dropped by the host.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from robopg.emulate.device import Device
from robopg.emulate.physics import Condition, Physics
from robopg.emulate.record import Kind, Target


class Twin:
    def __init__(self, device: Device, physics: Physics) -> None:
        self._physics = physics
        self.device = copy.deepcopy(device, {id(physics): _Tap(physics)})
        physics.tapped = True

    def advance(self, now: float, unplugged: bool) -> None:
        """A watchdog that runs out while the port is unplugged is not the host's doing."""
        with self._intent_kept() if unplugged else nullcontext():
            self.device.advance(now)

    def reboot(self, motor: int) -> None:
        """The twin too, or it would read later goals in other turns than the servo does."""
        with self._intent_kept():
            self.device.reboot(motor)

    @contextmanager
    def _intent_kept(self) -> Iterator[None]:
        meant = self._physics.meant.copy()
        yield
        self._physics.meant = meant


class _Tap:
    """Stands in for the `Physics`."""

    def __init__(self, physics: Physics) -> None:
        self._physics, self.conditions = physics, [Condition()] * len(physics.conditions)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._physics, name)

    def measure(self, joint: int) -> tuple[float, float, float]:
        return self._physics.true_position(joint), 0.0, 0.0

    def switch(self, joint: int, on: bool) -> None:
        self._physics.tell(joint, Kind.ENABLE if on else Kind.DISABLE, Target(), arrived=False)

    def command(self, joint: int, target: Target) -> None:
        self._physics.tell(joint, Kind.SETPOINT, target, arrived=False)
