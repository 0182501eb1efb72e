"""The host side of each servo bus."""

from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path

from robopg.arm import Arm
from robopg.bus.damiao import DAMIAO
from robopg.bus.dynamixel import DYNAMIXEL
from robopg.bus.feetech import FEETECH
from robopg.bus.interface import Bus, BusError, Port, Reading, Setpoint
from robopg.bus.native import NATIVE
from robopg.bus.protocol import BusProtocol, Servo, for_protocol
from robopg.clock import Clock
from robopg.errors import InputError

__all__ = [
    "PROTOCOLS",
    "Bus",
    "BusError",
    "BusProtocol",
    "Port",
    "PortSource",
    "Reading",
    "Servo",
    "Setpoint",
    "for_protocol",
    "open_bus",
    "opened",
    "protocol_of",
    "survey",
]

PortSource = Port | str | Path
"""The name of a port, or one that is already open."""

PROTOCOLS: dict[str, BusProtocol] = {
    "damiao": DAMIAO,
    "dynamixel": DYNAMIXEL,
    "feetech": FEETECH,
    "native": NATIVE,
}


def protocol_of(arm: Arm) -> BusProtocol:
    return for_protocol(arm, PROTOCOLS)


def opened(arm: Arm, port: PortSource) -> AbstractContextManager[Port]:
    """A port that was open already stays so afterwards."""
    protocol = protocol_of(arm)
    return closing(protocol.open_port(arm, str(port))) if isinstance(port, str | Path) else nullcontext(port)


def open_bus(arm: Arm, port: PortSource, clock: Clock) -> Bus:
    """Nothing is sent until `connect`."""
    with ExitStack() as on_failure:
        bus = protocol_of(arm).bus(arm, on_failure.enter_context(opened(arm, port)), clock)
        on_failure.pop_all()
    return bus


def survey(arm: Arm, port: PortSource, clock: Clock) -> list[Servo]:
    """The servos that answer in the arm's protocol, in its file or not. Torque stays as it is, on or off."""
    protocol = protocol_of(arm)
    if protocol.survey is None:
        raise InputError(f"{arm.name}: its bus has no way to look for servos.")
    with opened(arm, port) as port:
        return protocol.survey(arm, port, clock)
