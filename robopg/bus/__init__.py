"""The host side of each servo bus."""

from contextlib import ExitStack, closing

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
    "Reading",
    "Servo",
    "Setpoint",
    "for_protocol",
    "open_bus",
    "protocol_of",
    "survey",
]

PROTOCOLS: dict[str, BusProtocol] = {
    "damiao": DAMIAO,
    "dynamixel": DYNAMIXEL,
    "feetech": FEETECH,
    "native": NATIVE,
}


def protocol_of(arm: Arm) -> BusProtocol:
    return for_protocol(arm, PROTOCOLS)


def open_bus(arm: Arm, port: str | Port, clock: Clock) -> Bus:
    """The arm's bus on the port of that name, or on a port that is already open. Nothing is sent until `connect`."""
    protocol = protocol_of(arm)
    with ExitStack() as on_failure:
        if isinstance(port, str):
            port = on_failure.enter_context(closing(protocol.open_port(arm, port)))
        bus = protocol.bus(arm, port, clock)
        on_failure.pop_all()
    return bus


def survey(arm: Arm, port: str | Port, clock: Clock) -> list[Servo]:
    """Every servo that answers in the arm's protocol. Torque stays as it is, on or off."""
    protocol = protocol_of(arm)
    if protocol.survey is None:
        raise InputError(f"{arm.name}: its bus has no way to look for servos.")
    if not isinstance(port, str):
        return protocol.survey(arm, port, clock)
    with closing(protocol.open_port(arm, port)) as opened:
        return protocol.survey(arm, opened, clock)
