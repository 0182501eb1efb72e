"""The host side of each servo bus."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from robopg.arm import Arm
from robopg.bus.damiao import damiao_over_slcan
from robopg.bus.interface import Bus, BusError, Port, Reading, Setpoint
from robopg.bus.serial_port import SerialPort
from robopg.clock import Clock
from robopg.errors import InputError
from robopg.settings import suggestion

__all__ = ["Bus", "BusError", "Port", "Reading", "Setpoint", "for_protocol", "open_bus"]

PROTOCOLS: dict[str, Callable[[Arm, Port, Clock], Bus]] = {"damiao": damiao_over_slcan}

Entry = TypeVar("Entry")


def open_bus(arm: Arm, port: str | Port, clock: Clock) -> Bus:
    """The arm's bus on a serial port's path, or on a port that is already open. Nothing is sent until `connect`."""
    build = for_protocol(arm, PROTOCOLS)
    if not isinstance(port, str):
        return build(arm, port, clock)
    assert arm.bus
    return build(arm, SerialPort(port, arm.bus.baud), clock)


def for_protocol(arm: Arm, table: Mapping[str, Entry]) -> Entry:
    """The entry of `table` for the arm's protocol."""
    if arm.bus is None:
        raise InputError(f"{arm.name} has no [bus] in its arm file, so it can be trained, but not driven or emulated.")
    if arm.bus.protocol not in table:
        raise InputError(
            f"{arm.name}: bus.protocol {arm.bus.protocol!r} is not one of: {', '.join(table)}."
            + suggestion(arm.bus.protocol, table)
        )
    return table[arm.bus.protocol]
