"""The part of an arm file that says how its motors are reached."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from robopg.settings import Settings, unstored


class Motor(Settings):
    """Where a joint is on the bus. Joint position = sign · motor position / gear + offset."""

    id: NonNegativeInt
    model: str
    sign: Literal[1, -1] = 1
    offset: float = 0.0
    gear: Annotated[float, Field(ge=0.01, le=1000)] = 1.0
    """Turns of the servo's output for one turn of the joint. The gears inside a servo do not count."""
    homing_offset: int = 0
    """What a Dynamixel or Feetech servo had stored under that name when `offset` was found, in its steps."""


class Gripper(Settings):
    """One more motor on the bus. It is no joint: it is given an opening, and may stall on what it grips."""

    motor: Motor
    closed: float
    open: float
    """Its positions at openings 0 and 1, rad."""
    torque: PositiveFloat
    """The hardest that it squeezes, N·m."""
    speed: PositiveFloat
    """rad/s."""
    kp: PositiveFloat
    kd: PositiveFloat

    @model_validator(mode="after")
    def _opens(self) -> Self:
        if self.open == self.closed:
            raise ValueError("open and closed must differ.")
        return self

    def angle(self, opening: float) -> float:
        return self.closed + opening * (self.open - self.closed)

    def opening(self, angle: float) -> float:
        """A little outside 0 to 1 where the fingers are."""
        return (angle - self.closed) / (self.open - self.closed)


class BusSettings(Settings):
    protocol: str
    baud: Annotated[int, Field(gt=0, le=12_000_000)] = 921600
    """Of the serial port. Most USB adapters ignore it."""
    fd: bool = False
    """Whether the motors are set to CAN FD, with data at 5 Mbit/s, rather than to classic CAN."""
    watchdog: Annotated[float, Field(ge=0.05, le=60)] | None = None
    """Motors that get no command for this long give up, s. Damiao's cut their torque, and the arm falls, so theirs is
    off unless this is set. Dynamixel's hold, so theirs is always on."""
    max_temperature: Annotated[float, Field(ge=35, le=150)] = 60.0
    """A hotter motor is a fault, °C. Keep it under the heat at which the servo cuts its own torque."""
    voltage: tuple[PositiveFloat, PositiveFloat] | None = None
    """A supply outside this range is a fault, V, on buses that report it."""
    brakes: bool = False
    """Every joint has a brake, which is closed unless its motor is on at full stiffness."""
    stay_on: bool = unstored(False)
    """Parking ends with the arm holding its rest pose, and not with torque off: for one that would fall there."""
    adapter: Literal["canable", "lawicel"] = "canable"
    """The SLCAN dialect that the emulator speaks; the driver knows both. With a Lawicel, `baud` limits the rate."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.voltage and self.voltage[0] >= self.voltage[1]:
            raise ValueError("voltage is the lowest and then the highest.")
        return self
