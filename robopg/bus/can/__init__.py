"""CAN frames, and the links that carry them."""

from robopg.arm import Arm
from robopg.bus.can.link import CLASSIC_FRAME, FD_FRAME, CanLink
from robopg.bus.can.slcan import Slcan
from robopg.bus.can.socketcan import CanSocket, SocketCan, names_an_interface, open_can_socket
from robopg.bus.checks import check_rate
from robopg.bus.interface import Port
from robopg.bus.serial_port import open_serial

_LINE_BYTES = 22


def open_can(arm: Arm, name: str) -> Port:
    """A SocketCAN interface, or the serial port of an SLCAN adapter."""
    return open_can_socket(name) if names_an_interface(name) else open_serial(arm, name)


def link_on(port: Port) -> CanLink:
    return SocketCan(port) if isinstance(port, CanSocket) else Slcan(port)


def check_can_rate(arm: Arm, link: CanLink, questions: int) -> None:
    """For that many frames a tick, each with its reply."""
    assert arm.bus
    each, kind = (FD_FRAME, "CAN FD") if arm.bus.fd else (CLASSIC_FRAME, "classic CAN")
    needs = [(2 * questions * each, f"{2 * questions} frames × {each * 1e6:.0f} µs on {kind}")]
    if isinstance(link, Slcan) and arm.bus.adapter == "lawicel":
        lines = f"{questions} lines × {_LINE_BYTES} bytes × 10 bits at {arm.bus.baud} baud"
        needs.append((questions * _LINE_BYTES * 10 / arm.bus.baud, lines))
    check_rate(arm, *max(needs))
