"""The servos' own watchdog. One that has run out holds its joint, and drops every goal without a word."""

import math

from robopg.arm import Arm
from robopg.bus.registers.family import Family
from robopg.errors import InputError

UNIT = 0.02
_MOST = 127
_USUAL = 0.3
_REPEATS = 3


class Watchdog:
    def __init__(self, family: Family, arm: Arm, ids: list[int]) -> None:
        assert arm.bus
        item, seconds = family.watchdog, arm.bus.watchdog
        if seconds and not item:
            raise InputError(f"{arm.name}: {family.name} servos have no watchdog. Remove bus.watchdog.")
        units = math.ceil((seconds or _USUAL) / UNIT - 1e-9)
        if units > _MOST:
            raise InputError(f"{arm.name}: bus.watchdog can be at most {_MOST * UNIT:g} s on {family.name} servos.")
        self.cleared, self.armed = ({item: value} if item else {} for value in (0, units))
        self._renewal = b"".join(
            family.codec.sync_write(item.address, dict.fromkeys(ids, item.encode(value)))
            for item, value in (*self.cleared.items(), *self.armed.items())
        )
        self._seconds, self._fed, self._repeats_left = units * UNIT, -math.inf, 0

    def feed(self, now: float) -> bytes:
        """What must go ahead of a tick's packets. After a stall of ours, that clears it and arms it again."""
        if now - self._fed > self._seconds / 2:
            self._repeats_left = _REPEATS
        self._fed = now
        if not self._repeats_left:
            return b""
        self._repeats_left -= 1
        return self._renewal
