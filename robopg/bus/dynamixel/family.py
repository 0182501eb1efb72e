"""What the host must know of Dynamixel servos in particular."""

import math
import struct
from collections.abc import Mapping

from robopg.arm import Arm
from robopg.bus.axis import Axis, axes
from robopg.bus.dynamixel import codec as wire
from robopg.bus.dynamixel import table as items
from robopg.bus.dynamixel.table import TABLE
from robopg.bus.registers.family import Family
from robopg.bus.registers.packets import BROADCAST, PING
from robopg.bus.registers.table import STEP, TURN, Item

_DRIVE_BITS = {
    items.REVERSE: "reverse (use sign = -1 in the arm file instead)",
    items.FOLLOWER: "slave mode",
    items.ON_BY_GOAL: "torque on by goal update",
}
_MODES = {items.POSITION_MODE: "position", items.MULTI_TURN_MODE: "extended position"}
_ERRORS = {0: "a supply out of range", 2: "overheating", 3: "an encoder fault", 4: "an electrical fault", 5: "overload"}
_ROW = struct.Struct("<BHH")


class Dynamixel(Family):
    name, tool = "Dynamixel", "Dynamixel Wizard"
    codec, table, models = wire.DynamixelCodec(), TABLE, items.MODELS
    bauds, ids = (9600, 57600, 115200, 1_000_000, 2_000_000, 3_000_000, 4_000_000, 4_500_000), range(253)
    position_modes, error_bits = _MODES, _ERRORS
    full_duty, most_gain = 885, 16383
    duty_per_gain = 1 / 128 / STEP / full_duty
    brief, full = range(TABLE.duty.address, TABLE.position.end), range(TABLE.torque_on.address, TABLE.size)
    watchdog = items.WATCHDOG

    def probe(self, id: int) -> bytes:
        return self.codec.encode(id, PING)

    def group_read(self, spans: Mapping[int, tuple[int, int]]) -> bytes:
        return self.codec.encode(BROADCAST, wire.BULK_READ, b"".join([_ROW.pack(id, *spans[id]) for id in spans]))

    def speed_unit(self, memory: bytearray) -> float:
        return 0.229 * math.tau / 60

    def turn(self, memory: bytearray) -> range | None:
        if TABLE.mode.get(memory) != items.POSITION_MODE:
            return None
        offset = TABLE.homing_offset.get(memory)
        start = offset if abs(offset) <= items.MOST_HOMING else 0
        return range(start, start + TURN)

    def unwrapping(self, middle: int, memory: bytearray) -> str:
        return f"set its operating mode to {items.MULTI_TURN_MODE}"  # a homing offset moves the turn along with it

    def trouble(self, error: int, memory: bytearray) -> str | None:
        if bits := TABLE.errors.get(memory):
            return self.errors(bits)
        if error & wire.ALERT:
            return "a hardware error"
        return wire.REFUSALS.get(error, f"error {error}") if error else None

    def misfit(self, arm: Arm, axis: Axis, cap: int, memory: bytearray) -> str | None:
        drive_mode, second_id = items.DRIVE_MODE.get(memory), items.SECOND_ID.get(memory)
        for bit, meaning in _DRIVE_BITS.items():
            if drive_mode & bit:
                return f"has drive mode {drive_mode}, which means {meaning}. Set it to 0 with {self.tool}."
        if any(other.motor.id == second_id and other != axis for other in axes(arm)):
            return f"also obeys id {second_id}. Set its secondary id to 255 with {self.tool}."
        return None

    def preparation(self, gain: int, memory: bytearray) -> list[dict[Item, int]]:
        return [{TABLE.p_gain: gain, **dict.fromkeys((TABLE.i_gain, *items.FEEDFORWARD, *items.PROFILE), 0)}]
