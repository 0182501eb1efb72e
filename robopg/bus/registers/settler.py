"""The steps that may wait: reading every table, and writing items until they read back."""

from collections.abc import Mapping, Sequence

from robopg.arm import Arm
from robopg.bus.axis import axes
from robopg.bus.checks import silence
from robopg.bus.interface import BusError
from robopg.bus.registers.family import Family
from robopg.bus.registers.servo import ServoView
from robopg.bus.registers.table import DELAY_UNIT, Item
from robopg.bus.registers.timing import check_traffic
from robopg.bus.registers.wire import Wire
from robopg.clock import Clock
from robopg.errors import InputError

_ATTEMPTS = 20


class Settler:
    def __init__(self, family: Family, arm: Arm, wire: Wire, clock: Clock) -> None:
        self._family, self._arm, self._axes, self._wire, self._clock = family, arm, axes(arm), wire, clock

    def meet(self) -> list[ServoView]:
        """Every servo, if all are fit to drive. Nothing is written."""
        family, start, tables, servos = self._family, self._clock.now(), self._tables(), []
        misfits = []  # all at once, since a calibration may have to be made again after each visit to the maker's tool
        for axis in self._axes:
            error, memory = tables[axis.motor.id]
            try:
                servos.append(ServoView(family, self._arm, axis, memory))
            except BusError as misfit:
                misfits.append(str(misfit))
            else:
                servos[-1].take_table(error, memory, start)
        if misfits:
            raise BusError(f"{self._arm.name}: {' '.join(misfits)}")
        delays = sum(family.table.return_delay.get(servo.memory) for servo in servos) * DELAY_UNIT
        try:
            check_traffic(family, self._arm, delays)
        except InputError as refusal:
            raise BusError(f"{refusal} Or set each servo's return delay to 0 with {family.tool}.") from None
        self.refuse_faults(servos)
        return servos

    def refresh(self, servos: Sequence[ServoView]) -> None:
        start, tables = self._clock.now(), self._tables()
        for servo in servos:
            servo.take_table(*tables[servo.id], start)

    def settle(self, servos: Sequence[ServoView], values: Sequence[Mapping[Item, int]]) -> None:
        """Give each servo its values, all for the same items. A group write is never answered, hence the reads."""
        pending = dict(zip(servos, values, strict=True))
        for _ in range(_ATTEMPTS):
            for item in values[0]:
                encoded = {servo.id: item.encode(wanted[item]) for servo, wanted in pending.items()}
                self._wire.say(self._family.codec.sync_write(item.address, encoded))
            self.refresh(servos)
            pending = {servo: wanted for servo, wanted in pending.items() if _unmet(servo, wanted)}
            if not pending:
                return
        self.refuse_faults(servos)
        servo, wanted = next(iter(pending.items()))
        item = _unmet(servo, wanted)[0]
        raise BusError(
            f"{self._arm.name}: {servo.axis.label} did not take {wanted[item]} at address {item.address}; it reads "
            f"{item.get(servo.memory)}. Support the arm, and cycle its power."
        )

    def refuse_faults(self, servos: Sequence[ServoView]) -> None:
        if faults := "; ".join(servo.status.fault for servo in servos if servo.status.fault):
            raise BusError(f"{self._arm.name}: {faults}. Remove the cause, support the arm, and cycle its power.")

    def _tables(self) -> dict[int, tuple[int, bytes]]:
        ids = [axis.motor.id for axis in self._axes]
        tables = self._wire.tables(ids)
        if silent := [id for id in ids if id not in tables]:
            where = f"on {self._wire.port.name} at {self._wire.baud} baud"
            raise silence(self._arm, self._axes, silent, where, "`robopg check` tries the other baud rates.")
        return tables


def _unmet(servo: ServoView, wanted: Mapping[Item, int]) -> list[Item]:
    return [item for item, value in wanted.items() if item.get(servo.memory) != value]
