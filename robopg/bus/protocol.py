"""What `bus.protocol` in an arm file names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import NamedTuple, TypeVar

from robopg.arm import Arm
from robopg.bus.interface import Bus, Port
from robopg.bus.serial_port import open_serial
from robopg.clock import Clock
from robopg.errors import InputError
from robopg.settings import suggestion

Entry = TypeVar("Entry")


class Servo(NamedTuple):
    """One that answered a survey."""

    id: int
    bus: dict[str, int | bool]
    """What `[bus]` must say to reach it, such as {"baud": 57600} or {"fd": True}."""
    model: str | None
    """As `motor.model` would name it. None if that cannot be told."""
    settings: dict[str, float | str]
    """Whatever else it says of itself, for people to read."""


@dataclass(frozen=True)
class BusProtocol:
    bus: Callable[[Arm, Port, Clock], Bus]
    """Sends nothing. Raises `InputError` for an arm that the bus cannot carry."""
    survey: Callable[[Arm, Port, Clock], list[Servo]] | None = None
    """Looks at every id, and while a motor is missing at every speed. It writes to none, and restores the baud."""
    open_port: Callable[[Arm, str], Port] = open_serial
    position_only: bool = False
    """The servos take no velocity, feed-forward or stiffness: the bus ignores those parts of a set-point."""


def for_protocol(arm: Arm, table: Mapping[str, Entry], group: str = "robopg.buses") -> Entry:
    """The entry for the arm's protocol: from `table`, or else from an installed package's entry point in `group`."""
    if arm.bus is None:
        raise InputError(f"{arm.name} has no [bus] in its arm file, so it can be trained, but not driven or emulated.")
    name = arm.bus.protocol
    if name.lower() in table:
        return table[name.lower()]
    installed = entry_points(group=group)
    if name not in installed.names:
        known = [*table, *sorted(installed.names)]
        raise InputError(
            f"{arm.name}: bus.protocol {name!r} is not one of: {', '.join(known)}.{suggestion(name, known)}"
        )
    try:
        return installed[name].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"The package that provides bus.protocol {name!r} is broken: {error}.") from error
