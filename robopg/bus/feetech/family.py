"""What the host must know of Feetech servos in particular."""

from collections.abc import Mapping

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.feetech import table as items
from robopg.bus.feetech.codec import FeetechCodec
from robopg.bus.feetech.table import TABLE
from robopg.bus.registers.family import Family
from robopg.bus.registers.packets import BROADCAST, SYNC_READ
from robopg.bus.registers.table import CENTRE, STEP, TURN, Item

_MODES = {items.POSITION_MODE: "position"}
_ERRORS = {0: "a supply out of range", 1: "an encoder fault", 2: "overheating", 3: "over-current", 5: "overload"}
_FASTEST = 32767


class Feetech(Family):
    name, tool = "Feetech", "Feetech's FD program"
    codec, table, models = FeetechCodec(), TABLE, items.MODELS
    bauds, ids = (1_000_000, 500_000, 250_000, 128_000, 115_200, 76_800, 57_600, 38_400), range(254)
    position_modes, error_bits = _MODES, _ERRORS
    full_duty, most_gain = 1000, 254
    duty_per_gain = 0.165  # Feetech gives no figure; K-Scale Labs measured this one on an STS3215
    brief = full = range(TABLE.mode.address, TABLE.temperature.end)

    def probe(self, id: int) -> bytes:
        """Not a ping, whose echo would pass for its reply."""
        return self.codec.read(id, TABLE.model.address, 3)

    def group_read(self, spans: Mapping[int, tuple[int, int]]) -> bytes:
        return self.codec.encode(BROADCAST, SYNC_READ, bytes([*next(iter(spans.values())), *spans]))

    def speed_unit(self, memory: bytearray) -> float:
        return STEP * (1 if items.PHASE.get(memory) & items.FINE_SPEED else 50)

    def turn(self, memory: bytearray) -> range | None:
        return range(TURN)

    def unwrapping(self, middle: int, memory: bytearray) -> str:
        offset = (TABLE.homing_offset.get(memory) + middle) % TURN - CENTRE
        return f"set its homing offset to {max(offset, 1 - CENTRE)}"

    def trouble(self, error: int, memory: bytearray) -> str | None:
        return self.errors(error) if error else None

    def misfit(self, arm: Arm, axis: Axis, cap: int, memory: bytearray) -> str | None:
        if (resolution := items.RESOLUTION.get(memory)) != 1:
            return f"has an angular resolution of {resolution}. Set it to 1 with {self.tool}."
        if TABLE.position.get(memory) not in range(TURN):
            return f"counts whole turns, and would unwind them. Clear bit 4 of its phase with {self.tool}."
        percent = items.OVERLOAD_PERCENT.get(memory)
        if axis.name not in arm.joints and cap >= percent * self.full_duty / 100:
            most = axis.torque * percent * self.full_duty / 100 / cap
            return f"would report overload as it grips. Lower gripper.torque in the arm file to under {most:.3g}."
        return None

    def preparation(self, gain: int, memory: bytearray) -> list[dict[Item, int]]:
        speed = 0 if items.PHASE.get(memory) & items.ZERO_IS_FASTEST else _FASTEST
        prompt = {items.ACCELERATION: 0, items.GOAL_TIME: 0, items.GOAL_SPEED: speed}
        return [{items.LOCK: 1}, {TABLE.p_gain: gain, TABLE.i_gain: 0, **prompt}]
