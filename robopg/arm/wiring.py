"""The part of an arm file that says how its motors are reached."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from robopg.settings import Settings


class Motor(Settings):
    """Where a joint is on the bus. Joint position = sign · motor position + offset."""

    id: NonNegativeInt
    model: str
    sign: Literal[1, -1] = 1
    offset: float = 0.0


class BusSettings(Settings):
    protocol: str
    baud: Annotated[int, Field(gt=0, le=12_000_000)] = 921600
    """Of the serial port. Most USB adapters ignore it."""
    fd: bool = False
    """Whether the motors are set to CAN FD, with data at 5 Mbit/s, rather than to classic CAN."""
    watchdog: Annotated[float, Field(ge=0.05, le=60)] | None = None
    """Motors that get no command for this long cut their torque, and the arm falls, s. None: they go on holding."""
    adapter: Literal["canable", "lawicel"] = "canable"
    """The SLCAN dialect that the emulator speaks. The driver understands both."""
