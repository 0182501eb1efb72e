"""Looking for servos at every id: at the arm file's baud rate, and while one is missing at the others."""

from robopg.arm import Arm
from robopg.bus.axis import axes
from robopg.bus.interface import BusError, Port
from robopg.bus.protocol import Servo
from robopg.bus.registers.family import Family
from robopg.bus.registers.table import DELAY_UNIT, VOLTAGE_UNIT
from robopg.bus.registers.wire import Wire
from robopg.bus.retry import PATIENCE
from robopg.clock import Clock

_PROBE_SIZE = 3


def survey(family: Family, arm: Arm, port: Port, clock: Clock) -> list[Servo]:
    assert arm.bus
    own = arm.bus.baud
    declared, found = {axis.motor.id: axis.motor.model for axis in axes(arm) if axis.motor.id in family.ids}, []
    try:
        for baud in sorted(family.bauds, key=lambda baud: baud != own):
            try:
                port.set_baud(baud)
            except BusError:  # few adapters have every rate, and a servo at such a rate is out of reach anyway
                continue
            wire = Wire(family, port, clock, baud)
            # The arm's own ids are asked twice, so that one lost packet does not make a servo seem missing.
            numbers = _model_numbers(family, wire, clock, [*family.ids, *declared])
            tables = wire.tables(numbers)
            for id, number in sorted(numbers.items()):
                # Variants for different supplies share a number, so the arm file's word stands if it fits.
                model = family.models.get(declared.get(id, ""))
                name = declared[id] if model and model.number == number else family.model_name(number)
                settings = _settings(family, bytearray(tables[id][1])) if id in tables else {"reads": "not answered"}
                found.append(Servo(id, {"baud": baud}, name, {"model number": number, **settings}))
            if declared.keys() <= {servo.id for servo in found}:
                break
    finally:
        port.set_baud(own)
    return found


def _model_numbers(family: Family, wire: Wire, clock: Clock, ids: list[int]) -> dict[int, int]:
    wire.replies()
    replies = []
    for id in ids:
        wire.say(family.probe(id), _PROBE_SIZE)
        replies += wire.replies()
    clock.sleep_until(clock.now() + 2 * PATIENCE)
    replies += wire.replies()
    return {id: int.from_bytes(data[:2], "little") for id, _, data in replies if len(data) == _PROBE_SIZE}


def _settings(family: Family, memory: bytearray) -> dict[str, float | str]:
    table = family.table
    plain = "mode", "position", "homing_offset", "min_position", "max_position", "p_gain", "i_gain", "d_gain"
    return {
        "torque": "on" if table.torque_on.get(memory) else "off",
        **{name.replace("_", " "): getattr(table, name).get(memory) for name in plain},
        "return delay, µs": round(table.return_delay.get(memory) * DELAY_UNIT * 1e6),
        "voltage": round(table.voltage.get(memory) * VOLTAGE_UNIT, 1),
        "temperature": table.temperature.get(memory),
        "errors": family.errors(table.errors.get(memory)) or "none",
    }
