"""Looking for a native controller at each usual baud rate."""

from collections.abc import Callable

from robopg.arm import Arm
from robopg.bus.interface import BusError, Port
from robopg.bus.native import codec
from robopg.bus.native.codec import Description, Mode
from robopg.bus.native.link import Link
from robopg.bus.protocol import Servo
from robopg.bus.retry import retry
from robopg.clock import Clock

_BAUDS = (115200, 230400, 250000, 460800, 500000, 921600, 1_000_000, 2_000_000, 3_000_000)
_GLANCES, _GLANCE = 3, 0.05


def survey(arm: Arm, port: Port, clock: Clock) -> list[Servo]:
    assert arm.bus
    try:
        for baud in dict.fromkeys((arm.bus.baud, *_BAUDS)):
            try:
                port.set_baud(baud)
            except BusError:  # few adapters have every rate
                continue
            # The first gets longer, since many boards restart when their port is opened.
            if found := Link(port, clock).describe(retry if baud == arm.bus.baud else _glance):
                return [Servo(axis.id, {"baud": baud}, axis.model_name, _settings(axis)) for axis in found]
        return []
    finally:
        port.set_baud(arm.bus.baud)


def _glance(clock: Clock, ask: Callable[[], None], answered: Callable[[], bool]) -> bool:
    for _ in range(_GLANCES):
        ask()
        clock.sleep_until(clock.now() + _GLANCE)
        if answered():
            return True
    return False


def _settings(axis: Description) -> dict[str, float | str]:
    return {
        "mode": Mode(axis.mode).name.lower() if axis.mode in list(Mode) else axis.mode,
        "brake": "yes" if axis.brake else "no",
        "torque scale": axis.torque_step * codec.MOST_TORQUE / codec.NANO,
        "zero": axis.zero / codec.MICRO,
    }
