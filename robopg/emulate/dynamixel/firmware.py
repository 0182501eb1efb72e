"""One servo of the X series. Only its two position modes move the joint."""

import struct

from robopg.bus.dynamixel import codec
from robopg.bus.dynamixel import table as items
from robopg.bus.dynamixel.family import Dynamixel
from robopg.bus.dynamixel.table import TABLE, WATCHDOG
from robopg.bus.registers.packets import READ, WRITE, Packet
from robopg.bus.registers.table import TURN, Item
from robopg.bus.registers.watchdog import UNIT
from robopg.emulate.registers.firmware import Firmware, Reply

_VERSION, _SHUTDOWN, _CLOCK = Item(6), Item(63), Item(120, 2)
_GOAL_CURRENT, _GOAL_SPEED = Item(102, 2, signed=True), Item(104, 4, signed=True)
_GOALS = TABLE.cap, _GOAL_CURRENT, _GOAL_SPEED, TABLE.goal
_GAINS = TABLE.d_gain, TABLE.i_gain, TABLE.p_gain, *items.FEEDFORWARD
_MODES, _MOST_GOAL, _MOST_CURRENT = (0, 1, 3, 4, 5, 16), 1_048_575, 1193
_SETTINGS = {
    TABLE.id: (1, 0, 252),
    TABLE.baud: (1, 0, 7),
    TABLE.return_delay: (250, 0, 254),
    items.DRIVE_MODE: (0, 0, 15),
    TABLE.mode: (items.POSITION_MODE, 0, 16),
    items.SECOND_ID: (255, 0, 255),
    Item(13): (2, 1, 2),
    TABLE.homing_offset: (0, -1_044_479, 1_044_479),
    Item(24, 4): (10, 0, 1023),
    TABLE.max_temperature: (80, 0, 100),
    TABLE.max_voltage: (160, 31, 300),
    TABLE.min_voltage: (95, 31, 300),
    TABLE.max_duty: (885, 0, 885),
    Item(38, 2): (_MOST_CURRENT, 0, _MOST_CURRENT),
    Item(44, 4): (200, 0, 1023),
    TABLE.max_position: (TURN - 1, 0, TURN - 1),
    TABLE.min_position: (0, 0, TURN - 1),
    _SHUTDOWN: (52, 0, 63),
    TABLE.torque_on: (0, 0, 1),
    Item(65): (0, 0, 1),
    TABLE.reply_level: (2, 0, 2),
    Item(76, 2): (1920, 0, 16383),
    Item(78, 2): (100, 0, 16383),
    **dict.fromkeys(_GAINS, (0, 0, 16383)),
    TABLE.p_gain: (800, 0, 16383),
    WATCHDOG: (0, 0, 127),
    TABLE.cap: (885, -885, 885),
    _GOAL_CURRENT: (_MOST_CURRENT, -_MOST_CURRENT, _MOST_CURRENT),
    _GOAL_SPEED: (0, -1023, 1023),
    **dict.fromkeys(items.PROFILE, (0, 0, 32767)),
    TABLE.goal: (0, -_MOST_GOAL, _MOST_GOAL),
}


class DynamixelFirmware(Firmware):
    family, settings, reads_from = Dynamixel(), _SETTINGS, 1
    _turns, _heard = 0, 0.0

    @classmethod
    def split(cls, packet: Packet) -> list[Packet]:
        if packet.code not in (codec.BULK_READ, codec.BULK_WRITE):
            return super().split(packet)
        parts, rest = [], packet.data
        while len(rest) >= 5:
            size = struct.unpack_from("<H", rest, 3)[0] if packet.code == codec.BULK_WRITE else 0
            part = (WRITE, rest[1:3] + rest[5 : 5 + size]) if packet.code == codec.BULK_WRITE else (READ, rest[1:5])
            parts.append(Packet(rest[0], *part))
            rest = rest[5 + size :]
        return parts

    def obey(self, code: int, data: bytes) -> Reply | None:
        self._heard = self._now
        return super().obey(code, data)

    def _factory(self) -> dict[Item, int]:
        low, high = {5: (35, 70), 24: (110, 300)}.get(round(self.model.volts), (95, 160))
        return {_VERSION: 45, TABLE.min_voltage: low, TABLE.max_voltage: high}

    @property
    def _homing(self) -> int:
        turn = self.family.turn(self.memory)
        return turn.start if turn else self[TABLE.homing_offset]

    def _fold(self) -> None:
        self._turns = (self._steps(self.shaft.angle) - self._homing) // TURN

    def _count(self, angle: float) -> int:
        return self._steps(angle) - self._turns * TURN

    def _identity(self) -> bytes:
        return TABLE.model.encode(self.model.number) + _VERSION.encode(self[_VERSION])

    def _reply(self, refusal: int, data: bytes) -> Reply:
        return refusal | codec.ALERT * bool(self[TABLE.errors]), data

    def _refuse_read(self) -> Reply:
        return self._reply(codec.NO_ACCESS, b"")

    def _write(self, address: int, data: bytes) -> int:
        values, end = self._written(address, data), address + len(data)
        if not data or any(item.address < address or item.end > end for item in values):
            return codec.TOO_SHORT
        if sum(item.size for item in values) != len(data) or (self.on and address < TABLE.torque_on.address):
            return codec.NO_ACCESS
        if refusal := max(self._refusal(item, value) for item, value in values.items()):
            return refusal
        for item, value in values.items():
            self._take(item, value)
        return 0

    def _refusal(self, item: Item, value: int) -> int:
        _, low, high = self.settings[item]
        tripped, no_mode = item in _GOALS and self[WATCHDOG] < 0, item == TABLE.mode and value not in _MODES
        if tripped or no_mode or not low <= value <= high:
            return codec.OUT_OF_RANGE
        if item == TABLE.goal and self[TABLE.mode] == items.POSITION_MODE:
            return codec.OVER_LIMIT * (not self[TABLE.min_position] <= value <= self[TABLE.max_position])
        return codec.OVER_LIMIT * (item == TABLE.cap and abs(value) > self[TABLE.max_duty])

    def _take(self, item: Item, value: int) -> None:
        if item == TABLE.torque_on:
            self._enable(bool(value))
            return
        self[item] = value
        if item.address < TABLE.torque_on.address:
            item.put(self.stored, value)
        if item == TABLE.mode:
            for reset in (*_GAINS, *items.PROFILE):
                self[reset] = self.settings[reset][0]
            if value == items.POSITION_MODE:
                self._fold()
        elif item == TABLE.goal:
            self._drive()
            if self[items.DRIVE_MODE] & items.ON_BY_GOAL:
                self._enable(True)
        elif item in (TABLE.cap, TABLE.p_gain):
            self._retune()

    def _enable(self, on: bool) -> None:
        """The goal stays as it was, however old."""
        if on and not self.on and self[TABLE.mode] == items.POSITION_MODE:
            self._fold()
        self._switch(on and not self[TABLE.errors] & self[_SHUTDOWN])

    def _other(self, code: int) -> int:
        if code != codec.REBOOT:
            return codec.BAD_INSTRUCTION
        self.reboot()
        return 0

    def _protect(self, errors: int) -> None:
        self[TABLE.errors] |= errors
        if self[TABLE.errors] & self[_SHUTDOWN]:
            self._switch(False)
        if self.on and 0 < self[WATCHDOG] * UNIT < self._now - self._heard:
            self[WATCHDOG] = -1

    def _sense(self) -> None:
        super()._sense()
        self[_CLOCK] = round(self._now * 1000) % 32768
