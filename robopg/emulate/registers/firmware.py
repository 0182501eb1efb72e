"""One servo: a control table with rules, and a position loop on a shaft."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from robopg.bus.registers import packets
from robopg.bus.registers.family import Family
from robopg.bus.registers.packets import Packet
from robopg.bus.registers.table import CENTRE, DELAY_UNIT, STEP, TURN, VOLTAGE_UNIT, Item
from robopg.emulate.record import Target
from robopg.emulate.shaft import Shaft

Reply = tuple[int, bytes]
"""An error byte and data."""

VOLTAGE, HEAT, OVERLOAD = 0x01, 0x04, 0x20
_BOOT_TIME = 0.05
_RETUNING = 0.02
"""A new gain or cap acts with the next goal, or else this much later, s: the judge takes each command for a tick."""
_SUPERVISION = 0.01


class Firmware(ABC):
    """It has its arm file's id, baud rate and homing offset, and no return delay. The rest is the factory's."""

    family: ClassVar[Family]
    settings: ClassVar[Mapping[Item, tuple[int, int, int]]]
    """What can be written: the factory's value, the lowest and the highest."""
    reads_from: ClassVar[int]
    """The lowest reply level at which it answers a read. From the next, it answers all."""

    def __init__(self, shaft: Shaft, baud: int) -> None:
        table, motor = self.family.table, shaft.axis.motor
        self.shaft, self.model = shaft, self.family.models[motor.model]
        self.stored = bytearray(table.size)
        """The table as power-up leaves it."""
        own = {
            table.model: self.model.number,
            table.id: motor.id,
            table.baud: self.family.bauds.index(baud),
            table.return_delay: 0,
            table.homing_offset: motor.homing_offset,
        }
        for item, value in ({item: rule[0] for item, rule in self.settings.items()} | self._factory() | own).items():
            item.put(self.stored, value)
        self.memory, self._registered = self.stored.copy(), b""
        self._zero = CENTRE - self._homing
        """The encoder's own count at motor angle 0."""
        self._now, self._awake_from, self._supervised, self._retune_at = 0.0, -math.inf, -math.inf, math.inf
        self.reboot()
        self._awake_from = -math.inf

    def __getitem__(self, item: Item) -> int:
        return item.get(self.memory)

    def __setitem__(self, item: Item, value: int) -> None:
        item.put(self.memory, value)

    @property
    def id(self) -> int:
        return self[self.family.table.id]

    @property
    def delay(self) -> float:
        return self[self.family.table.return_delay] * DELAY_UNIT

    @property
    def on(self) -> bool:
        return self[self.family.table.torque_on] == 1

    @classmethod
    def split(cls, packet: Packet) -> list[Packet]:
        """A broadcast as the reads or writes that it means for single servos. Any other is left as it is."""
        width, data = cls.family.codec.width, packet.data
        span, rows = data[: 2 * width], data[2 * width :]
        if packet.code == packets.SYNC_READ:
            return [Packet(id, packets.READ, span) for id in rows]
        if packet.code != packets.SYNC_WRITE:
            return [packet]
        size = 1 + int.from_bytes(span[width:], "little")
        starts = range(0, len(rows) - size + 1, size)
        return [Packet(rows[at], packets.WRITE, span[:width] + rows[at + 1 : at + size]) for at in starts]

    def hears(self, baud: int) -> bool:
        awake = self._now >= self._awake_from and not self.shaft.condition.silent
        return awake and self.family.bauds[self[self.family.table.baud]] == baud

    def obey(self, code: int, data: bytes) -> Reply | None:
        table, width = self.family.table, self.family.codec.width
        level = self[table.reply_level] - self.reads_from
        if code == packets.PING:
            return self._reply(0, self._identity())
        if code == packets.READ:
            address, length = int.from_bytes(data[:width], "little"), int.from_bytes(data[width:], "little")
            if len(data) != 2 * width or address + length > table.size:
                return self._refuse_read()
            self._sense()
            return self._reply(0, bytes(self.memory[address : address + length])) if level >= 0 else None
        if code == packets.ACT and self._registered:
            code, data, self._registered = packets.WRITE, self._registered, b""
        if code == packets.REGISTER:
            self._registered, refusal = data, 0
        elif code == packets.WRITE:
            refusal = self._write(int.from_bytes(data[:width], "little"), data[width:])
        else:
            refusal = self._other(code)
        return self._reply(refusal, b"") if level > 0 else None

    def advance(self, now: float) -> None:
        self._now = now
        if now >= self._retune_at:
            self._drive()
        if now - self._supervised >= _SUPERVISION:
            table, condition, self._supervised = self.family.table, self.shaft.condition, now
            low = not self[table.min_voltage] <= self._decivolts <= self[table.max_voltage]
            hot = condition.temperature > self[table.max_temperature]
            self._protect(VOLTAGE * low | HEAT * hot | OVERLOAD * condition.overloaded)

    def reboot(self) -> None:
        table = self.family.table
        self._switch(False)
        self.memory[:], self._registered, self._awake_from = self.stored, b"", self._now + _BOOT_TIME
        self[table.cap] = self[table.max_duty]
        self._fold()
        self[table.goal] = self._count(self.shaft.angle)

    def change_mode(self) -> None:
        """To speed mode."""
        self._switch(False)
        for memory in (self.memory, self.stored):
            self.family.table.mode.put(memory, 1)

    @abstractmethod
    def _factory(self) -> dict[Item, int]:
        """The values that cannot be written, or that depend on the model."""

    @property
    @abstractmethod
    def _homing(self) -> int:
        """What is added to the encoder's count."""

    @abstractmethod
    def _fold(self) -> None:
        """Forget whole turns."""

    @abstractmethod
    def _count(self, angle: float) -> int:
        """The position that it reports at this motor angle."""

    @abstractmethod
    def _identity(self) -> bytes: ...

    @abstractmethod
    def _reply(self, refusal: int, data: bytes) -> Reply: ...

    @abstractmethod
    def _refuse_read(self) -> Reply | None: ...

    @abstractmethod
    def _write(self, address: int, data: bytes) -> int:
        """Returns the number of its refusal, or 0."""

    @abstractmethod
    def _other(self, code: int) -> int:
        """Likewise, for an instruction that is not common to both makers."""

    @abstractmethod
    def _protect(self, errors: int) -> None:
        """Act on what is wrong just now."""

    @property
    def _goal(self) -> int:
        return self[self.family.table.goal]

    @property
    def _cap(self) -> int:
        return abs(self[self.family.table.cap])

    @property
    def _decivolts(self) -> int:
        return round(self.model.volts * self.shaft.condition.supply / VOLTAGE_UNIT)

    def _steps(self, angle: float) -> int:
        """With its homing offset, and every turn that it ever made."""
        return round(angle / STEP) + self._zero + self._homing

    def _written(self, address: int, data: bytes) -> dict[Item, int]:
        """The writable items that `data` touches, with the values that it would give them."""
        memory, end = self.memory.copy(), address + len(data)
        memory[address:end] = data
        return {item: item.get(memory) for item in self.settings if address < item.end and item.address < end}

    def _switch(self, on: bool) -> None:
        if on != self.on:
            self[self.family.table.torque_on] = on
            self.shaft.switch(on)
            self._drive()

    def _retune(self) -> None:
        self._retune_at = min(self._retune_at, self._now + _RETUNING)

    def _drive(self) -> None:
        """Towards the goal as the servo counts it: never the short way across the end of its turn."""
        family, axis, self._retune_at = self.family, self.shaft.axis, math.inf
        if self.on and self[family.table.mode] in family.position_modes:
            stall, here = self.model.stall_torque * self.shaft.condition.supply, self.shaft.angle
            angle = (round(here / STEP) + self._goal - self._count(here)) * STEP
            kp = self[family.table.p_gain] * family.duty_per_gain * stall
            most = stall * self._cap / family.full_duty
            self.shaft.command(Target(angle, 0.0, kp, axis.kd / axis.ratio**2, 0.0, STEP, 0.0, most))

    def _sense(self) -> None:
        family, table = self.family, self.family.table
        angle, speed, torque = self.shaft.measure()
        duty = (torque + self.model.damping * speed) / self.model.stall_torque * family.full_duty if self.on else 0
        self[table.position] = self._count(angle)
        self[table.speed] = min(max(round(speed / family.speed_unit(self.memory)), -8 * TURN + 1), 8 * TURN - 1)
        self[table.duty] = min(max(round(duty), -self._cap), self._cap)
        self[table.voltage], self[table.temperature] = self._decivolts, round(self.shaft.condition.temperature)
