"""What can be made to go wrong."""

from typing import Literal, Self, get_args

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from robopg.errors import InputError
from robopg.settings import Settings, suggestion

LineKind = Literal["lost", "cut", "damaged", "garbage"]
MotorKind = Literal[
    "silent", "rebooted", "hot", "overloaded", "low_voltage", "wrong_mode", "frozen", "jumping", "blocked", "pushed"
]
FaultKind = Literal[LineKind, MotorKind, "unplugged"]

LINE_KINDS, MOTOR_KINDS = get_args(LineKind), get_args(MotorKind)
_SIZED = (*LINE_KINDS, "hot", "low_voltage", "jumping", "pushed")
_LEFT_BEHIND = ("rebooted", "wrong_mode")


class Fault(Settings):
    kind: FaultKind
    joint: str | None = None
    """A joint's name, or "gripper". None: every joint."""
    at: NonNegativeFloat = 0.0
    """From the emulator's start, s. A time that has passed means now."""
    duration: PositiveFloat | None = None
    """s. None: for good."""
    size: float | None = None
    """On the line, the share of frames struck (0.01). `hot`: °C (2 over bus.max_temperature). `low_voltage`: the share
    of the supply that is left (0.5). `jumping`: rad (0.5). `pushed`: N·m (what holds a joint 0.8 of its lead away)."""
    way: Literal["commands", "replies", "both"] = "both"
    """Which frames a line fault strikes."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for setting, unused in (
            ("joint", self.joint is not None and self.kind not in MOTOR_KINDS),
            ("size", self.size is not None and self.kind not in _SIZED),
            ("duration", self.duration is not None and self.kind in _LEFT_BEHIND),
            ("way", self.way != "both" and self.kind not in LINE_KINDS),
        ):
            if unused:
                raise ValueError(f"{self.kind} takes no {setting}.")
        if self.kind in (*LINE_KINDS, "low_voltage") and not 0 <= (self.size or 0) <= 1:
            raise ValueError(f"the size of {self.kind} is a share, from 0 to 1.")
        if self.kind == "hot" and not 0 <= (self.size or 0) <= 250:
            raise ValueError("the size of hot is from 0 to 250 °C.")
        if abs(self.size or 0) > 1000:
            raise ValueError("a size is at most 1000.")
        return self

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Such as `hot,joint=joint4,at=2,size=90`."""
        kind, *settings = (part.strip() for part in text.split(","))
        if kind not in (kinds := get_args(FaultKind)):
            raise InputError(f"Fault {text!r}: {kind!r} is not one of: {', '.join(kinds)}.{suggestion(kind, kinds)}")
        return cls.parse({**dict(setting.partition("=")[::2] for setting in settings), "kind": kind}, f"Fault {text!r}")
