"""What differs between one maker's servos and the other's."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from robopg.arm import Arm
from robopg.bus.axis import Axis, axes
from robopg.bus.registers.packets import Codec
from robopg.bus.registers.table import Item, Table
from robopg.errors import InputError
from robopg.settings import suggestion


class Model(NamedTuple):
    """From the maker's data sheet."""

    number: int
    stall_torque: float
    """N·m."""
    free_rpm: float
    volts: float
    """The supply for which those two hold."""

    @property
    def free_speed(self) -> float:
        return self.free_rpm * math.tau / 60

    @property
    def damping(self) -> float:
        """From back EMF, N·m·s/rad: torque = duty · stall torque − damping · speed."""
        return self.stall_torque / self.free_speed


class Family(ABC):
    """Where a method takes `memory`, that is one servo's whole table."""

    name: str
    tool: str
    """The maker's program for changing stored settings."""
    codec: Codec
    table: Table
    models: Mapping[str, Model]
    bauds: Sequence[int]
    """In the order of their codes."""
    ids: range
    position_modes: Mapping[int, str]
    error_bits: Mapping[int, str]
    full_duty: int
    duty_per_gain: float
    """The share of full duty, for each unit of P gain and radian of error."""
    most_gain: int
    brief: range
    full: range
    """The addresses read each tick: `full` from at least one servo, and `brief` from the others."""
    watchdog: Item | None = None

    @abstractmethod
    def probe(self, id: int) -> bytes:
        """A request that any servo answers, with three bytes that start with its model number."""

    @abstractmethod
    def group_read(self, spans: Mapping[int, tuple[int, int]]) -> bytes:
        """For an address and a length from each id, in that order."""

    @abstractmethod
    def speed_unit(self, memory: bytearray) -> float:
        """rad/s."""

    @abstractmethod
    def turn(self, memory: bytearray) -> range | None:
        """The positions between which the encoder wraps under torque. None if the servo counts turns."""

    @abstractmethod
    def unwrapping(self, middle: int, memory: bytearray) -> str:
        """What to set so that a range about this position does not cross the end of `turn`."""

    @abstractmethod
    def trouble(self, error: int, memory: bytearray) -> str | None:
        """What a reply's error byte says, as it follows "reports"."""

    @abstractmethod
    def misfit(self, arm: Arm, axis: Axis, cap: int, memory: bytearray) -> str | None:
        """What is wrong with the settings that only this maker has, and what to do."""

    @abstractmethod
    def preparation(self, gain: int, memory: bytearray) -> list[dict[Item, int]]:
        """What makes it follow each goal at once with this P gain, until power-off. To be written step by step."""

    def errors(self, bits: int) -> str:
        return " and ".join(self.error_bits.get(bit, f"error bit {bit}") for bit in range(8) if bits >> bit & 1)

    def model_name(self, number: int) -> str | None:
        return next((name for name, model in self.models.items() if model.number == number), None)

    def check(self, arm: Arm) -> None:
        """Refuse an arm file that such servos could not answer to."""
        assert arm.bus
        if arm.bus.baud not in self.bauds:
            known = ", ".join(map(str, sorted(self.bauds)))
            raise InputError(f"{arm.name}: bus.baud is {arm.bus.baud}, but {self.name} servos take only {known}.")
        for axis in axes(arm):
            if axis.motor.id not in self.ids:
                raise InputError(f"{arm.name}: {axis.label} is past the last {self.name} id, {self.ids[-1]}.")
            if axis.motor.model not in self.models:
                raise InputError(
                    f"{arm.name}: {axis.label} has model {axis.motor.model!r}, not one of: {', '.join(self.models)}."
                    + suggestion(axis.motor.model, self.models)
                )
