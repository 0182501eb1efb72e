"""Whether the arm can be heard, and so whether it may be commanded."""

import numpy as np

from robopg.arm import Arm
from robopg.bus import Bus, Reading, Setpoint
from robopg.control.envelope import STALE_TICKS

_UNANSWERED_TICKS = 2.5
_STILL, _LONGEST_SETTLING = 0.1, 0.6


class Line:
    """When no motor answers, the commands may be lost as well, and the first to get through again would be a jump. So
    the driver falls silent and only asks. The arm stops as it does for a dead host."""

    def __init__(self, arm: Arm, bus: Bus, reading: Reading) -> None:
        self._bus, self._tick, self.reading = bus, arm.tick, reading
        self.age, self.fresh = 0.0, True
        self.silent = False
        """Whether this tick may only ask."""
        self.adrift = False
        """Whether commands went unanswered, so that the last one says nothing of where the arm is."""
        self._written, self._settling = -np.inf, 0.0

    def listen(self, now: float, braking: bool) -> None:
        """While some motors answer, they are given the rest of their `braking`."""
        self.reading, stale = self._bus.read(), STALE_TICKS * self._tick
        oldest, newest = float(self.reading.stamp.min()), float(self.reading.stamp.max())
        self.age = max(0.0, now - oldest)
        self.fresh = self.age <= stale
        if not self.fresh and not (braking and now - newest <= stale - self._tick):
            self.adrift |= oldest < self._written - _UNANSWERED_TICKS * self._tick
            self.silent, self._settling = True, 0.0
        elif not self.adrift:
            self.silent = False
        elif self.fresh:
            self._settling += self._tick

    @property
    def found_again(self) -> bool:
        """An arm that was adrift can be heard, and has stopped: commands may start afresh from where it is."""
        known = self.reading.held is None or not np.isnan(self.reading.held).any()
        still = (known and np.abs(self.reading.velocity).max() < _STILL) or self._settling >= _LONGEST_SETTLING
        return self.adrift and self.fresh and bool(still)

    def resume(self) -> None:
        self.adrift = self.silent = False

    def ask(self) -> None:
        self._bus.poll()

    def send(self, setpoint: Setpoint, now: float) -> None:
        self._bus.write(setpoint)
        self._written = now
