"""Time as something passed in, so that a driver and an emulator can also run in lockstep."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds on a clock that never goes back."""

    def sleep_until(self, moment: float) -> None: ...


class SystemClock:
    """The monotonic clock, which all processes of one computer share."""

    def now(self) -> float:
        return time.monotonic()

    def sleep_until(self, moment: float) -> None:
        time.sleep(max(0.0, moment - time.monotonic()))
