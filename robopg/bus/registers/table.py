"""A servo's control table."""

import math
from dataclasses import dataclass
from typing import NamedTuple

TURN, CENTRE = 4096, 2048
"""In encoder steps. A motor's angle is zero at the centre."""
STEP = math.tau / TURN
DELAY_UNIT, VOLTAGE_UNIT = 2e-6, 0.1


class Item(NamedTuple):
    """A little-endian number."""

    address: int
    size: int = 1
    signed: bool = False
    """Two's complement."""
    sign_bit: int = 0
    """If not 0: a magnitude, with its sign in this bit."""

    @property
    def end(self) -> int:
        return self.address + self.size

    def get(self, memory: bytearray) -> int:
        address, size, signed, sign_bit = self
        value = int.from_bytes(memory[address : address + size], "little", signed=signed)
        return -(value ^ 1 << sign_bit) if sign_bit and value >> sign_bit & 1 else value

    def encode(self, value: int) -> bytes:
        if self.sign_bit and value < 0:
            value = -value | 1 << self.sign_bit
        return value.to_bytes(self.size, "little", signed=self.signed)

    def put(self, memory: bytearray, value: int) -> None:
        memory[self.address : self.end] = self.encode(value)


@dataclass(frozen=True)
class Table:
    """The items that both makers have."""

    size: int
    model: Item
    id: Item
    baud: Item
    return_delay: Item
    reply_level: Item
    mode: Item
    homing_offset: Item
    min_position: Item
    max_position: Item
    max_temperature: Item
    min_voltage: Item
    max_voltage: Item
    max_duty: Item
    """Stored. `cap` starts from it at power-up."""
    p_gain: Item
    i_gain: Item
    d_gain: Item
    torque_on: Item
    cap: Item
    """The most duty to apply."""
    goal: Item
    duty: Item
    speed: Item
    position: Item
    voltage: Item
    temperature: Item
    errors: Item
