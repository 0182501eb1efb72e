"""One servo of the STS series. Only position mode moves the joint. What is undocumented goes the worst way."""

import math

from robopg.bus.feetech import table as items
from robopg.bus.feetech.family import Feetech
from robopg.bus.feetech.table import TABLE
from robopg.bus.registers.table import CENTRE, TURN, Item
from robopg.emulate.registers.firmware import HEAT, OVERLOAD, Firmware, Reply

_RELIEF_PERCENT, _OVERLOAD_TIME = Item(34), Item(35)
_TIME_UNIT = 0.01
_SET_CENTRE, _COUNTS_TURNS, _MOST = 128, 0x10, 32767
_SETTINGS = {
    TABLE.id: (1, 0, 253),
    TABLE.baud: (0, 0, 7),
    TABLE.return_delay: (0, 0, 254),
    TABLE.reply_level: (1, 0, 1),
    TABLE.min_position: (0, 0, TURN - 1),
    TABLE.max_position: (TURN - 1, 0, TURN - 1),
    TABLE.max_temperature: (70, 0, 100),
    TABLE.max_voltage: (140, 0, 254),
    TABLE.min_voltage: (40, 0, 254),
    TABLE.max_duty: (1000, 0, 1000),
    items.PHASE: (items.FINE_SPEED | items.ZERO_IS_FASTEST, 0, 254),
    TABLE.p_gain: (32, 0, 254),
    TABLE.d_gain: (32, 0, 254),
    TABLE.i_gain: (0, 0, 254),
    items.RESOLUTION: (1, 1, 128),
    TABLE.homing_offset: (0, -CENTRE + 1, CENTRE - 1),
    TABLE.mode: (items.POSITION_MODE, 0, 3),
    _RELIEF_PERCENT: (20, 0, 100),
    _OVERLOAD_TIME: (200, 0, 254),
    items.OVERLOAD_PERCENT: (80, 0, 100),
    TABLE.torque_on: (0, 0, _SET_CENTRE),
    items.ACCELERATION: (0, 0, 254),
    TABLE.goal: (0, -_MOST, _MOST),
    items.GOAL_TIME: (0, 0, _MOST),
    items.GOAL_SPEED: (0, -_MOST, _MOST),
    TABLE.cap: (1000, 0, 1000),
    items.LOCK: (0, 0, 1),
}


class FeetechFirmware(Firmware):
    family, settings, reads_from = Feetech(), _SETTINGS, 0
    _turns, _easy_at = 0, math.inf

    def _factory(self) -> dict[Item, int]:
        return {Item(0): 3, Item(1): 10, TABLE.max_voltage: 140 if self.model.volts > 8 else 80}

    @property
    def _homing(self) -> int:
        return -self[TABLE.homing_offset]

    @property
    def _goal(self) -> int:
        return min(max(self[TABLE.goal], self[TABLE.min_position]), self[TABLE.max_position])

    @property
    def _cap(self) -> int:
        relief = self[_RELIEF_PERCENT] * self.family.full_duty // 100
        return min(self[TABLE.cap], relief) if self[TABLE.errors] & OVERLOAD else self[TABLE.cap]

    def _fold(self) -> None:
        self._turns = self._steps(self.shaft.angle) // TURN

    def _count(self, angle: float) -> int:
        if self[items.PHASE] & _COUNTS_TURNS:
            return min(max(self._steps(angle) - self._turns * TURN, -_MOST), _MOST)
        return self._steps(angle) % TURN

    def _identity(self) -> bytes:
        return b""

    def _reply(self, refusal: int, data: bytes) -> Reply:
        return self[TABLE.errors], data

    def _refuse_read(self) -> None:
        return None

    def _write(self, address: int, data: bytes) -> int:
        """It has no way to refuse: what it cannot take, it drops."""
        for item, value in self._written(address, data).items():
            _, low, high = self.settings[item]
            if low <= value <= high:
                self._take(item, value)
        return 0

    def _take(self, item: Item, value: int) -> None:
        if item == TABLE.torque_on:
            if value == _SET_CENTRE:
                offset = (self._steps(self.shaft.angle) - self._homing) % TURN - CENTRE
                self._take(TABLE.homing_offset, max(offset, -CENTRE + 1))
            else:
                self._switch(value == 1 and not self[TABLE.errors] & HEAT)
            return
        self[item] = value
        if item.address < TABLE.torque_on.address and not self[items.LOCK]:
            item.put(self.stored, value)
        if item == TABLE.goal:
            self._drive()
            self._switch(not self[TABLE.errors] & HEAT)
        elif item in (TABLE.cap, TABLE.p_gain, TABLE.homing_offset):
            self._retune()

    def _other(self, code: int) -> int:
        return 0

    def _protect(self, errors: int) -> None:
        """An overload lasts while the servo strains, even at what is left of its strength."""
        before = self[TABLE.errors]
        share = abs(self.shaft.measure()[2]) / self.model.stall_torque
        limit = 0.9 * self[_RELIEF_PERCENT] if before & OVERLOAD else self[items.OVERLOAD_PERCENT]
        if 100 * share <= limit:
            self._easy_at = self._now
        overloaded = self._now - self._easy_at > self[_OVERLOAD_TIME] * _TIME_UNIT
        self[TABLE.errors] = errors | OVERLOAD * overloaded
        if errors & HEAT:
            self._switch(False)
        if self[TABLE.errors] != before:
            self._retune()
