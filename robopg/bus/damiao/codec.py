"""The eight data bytes of each Damiao frame, in both directions. Values are the motor's own: no sign, no offset."""

import math
import struct
from enum import IntEnum
from typing import NamedTuple

from robopg.arm import Arm
from robopg.bus.axis import Axis, axes
from robopg.errors import InputError

CLEAR_FAULT, ENABLE, DISABLE, SET_ZERO = (b"\xff" * 7 + bytes([last]) for last in (0xFB, 0xFC, 0xFD, 0xFE))

REQUEST_ID = 0x7FF
"""The CAN id of requests, which name their motor in the data."""
READ, WRITE, STORE, POLL = 0x33, 0x55, 0xAA, 0xCC

MOST_KP, MOST_KD = 500.0, 5.0
MIT_MODE = 1
TIMEOUT_UNIT = 50e-6

OFF, ON, TIMED_OUT = 0x0, 0x1, 0xD
FAULTS = {
    **dict.fromkeys((0x2, 0x3, 0x4), "an encoder or calibration fault"),
    0x8: "over-voltage",
    0x9: "under-voltage",
    0xA: "over-current",
    0xB: "hot MOSFETs",
    0xC: "a hot coil",
    TIMED_OUT: "that its watchdog ran out",
    0xE: "overload",
}


class Register(IntEnum):
    UNDER_VOLTAGE = 0
    COIL_LIMIT = 2
    REPLY_ID = 7
    MOTOR_ID = 8
    TIMEOUT = 9
    MODE = 10
    GEAR_RATIO = 20
    PMAX = 21
    VMAX = 22
    TMAX = 23
    OVER_VOLTAGE = 29
    BIT_RATE = 35


_WHOLE_REGISTERS = {7, 8, 9, 10, 13, 14, 15, 16, 35, 36}


class Scale(NamedTuple):
    """PMAX, VMAX and TMAX: each field of a frame spans minus to plus its own. They are not safety limits."""

    position: float
    velocity: float
    torque: float


class Model(NamedTuple):
    scale: Scale
    """As it leaves the factory."""
    gear_ratio: int


MODELS = {
    "DM4310": Model(Scale(12.5, 30, 10), 10),
    "DM4340": Model(Scale(12.5, 10, 28), 40),
    "DM8009": Model(Scale(12.5, 45, 54), 9),
}


class Feedback(NamedTuple):
    status: int
    motor: int
    position: float
    velocity: float
    torque: float


def axes_of(arm: Arm) -> list[Axis]:
    found = axes(arm)
    for axis in found:
        if not 1 <= axis.motor.id <= 15:
            raise InputError(f"{arm.name}: {axis.label} cannot be heard: a Damiao reply has room for ids 1 to 15.")
    return found


def encode_command(scale: Scale, position: float, velocity: float, kp: float, kd: float, torque: float) -> bytes:
    """Values beyond a field's span are clipped to it."""
    if not math.isfinite(position + velocity + kp + kd + torque):
        raise ValueError("not finite")
    # The special frames start with position code FFFF, so no command may.
    word = min(_code(position, -scale.position, scale.position, 0xFFFF), 0xFFFE) << 48
    word |= _code(velocity, -scale.velocity, scale.velocity, 0xFFF) << 36
    word |= _code(kp, 0.0, MOST_KP, 0xFFF) << 24 | _code(kd, 0.0, MOST_KD, 0xFFF) << 12
    return (word | _code(torque, -scale.torque, scale.torque, 0xFFF)).to_bytes(8)


def decode_command(scale: Scale, data: bytes) -> tuple[float, float, float, float, float]:
    """Position, velocity, kp, kd and torque."""
    word = int.from_bytes(data)
    return (
        ((word >> 48) * 2 / 0xFFFF - 1) * scale.position,
        ((word >> 36 & 0xFFF) * 2 / 0xFFF - 1) * scale.velocity,
        (word >> 24 & 0xFFF) / 0xFFF * MOST_KP,
        (word >> 12 & 0xFFF) / 0xFFF * MOST_KD,
        ((word & 0xFFF) * 2 / 0xFFF - 1) * scale.torque,
    )


def encode_feedback(scale: Scale, feedback: Feedback, mosfet_celsius: int, coil_celsius: int) -> bytes:
    word = (feedback.status << 4 | feedback.motor) << 40
    word |= _code(feedback.position, -scale.position, scale.position, 0xFFFF) << 24
    word |= _code(feedback.velocity, -scale.velocity, scale.velocity, 0xFFF) << 12
    word |= _code(feedback.torque, -scale.torque, scale.torque, 0xFFF)
    return word.to_bytes(6) + bytes([mosfet_celsius, coil_celsius])


def decode_feedback(scale: Scale, data: bytes) -> Feedback:
    word = int.from_bytes(data)
    return Feedback(
        word >> 60,
        word >> 56 & 0xF,
        ((word >> 40 & 0xFFFF) * 2 / 0xFFFF - 1) * scale.position,
        ((word >> 28 & 0xFFF) * 2 / 0xFFF - 1) * scale.velocity,
        ((word >> 16 & 0xFFF) * 2 / 0xFFF - 1) * scale.torque,
    )


def encode_register(motor: int, operation: int, register: int = 0, value: float = 0) -> bytes:
    """A request, or the reply to one: they have the same layout."""
    if register in _WHOLE_REGISTERS:
        return struct.pack("<HBBI", motor, operation, register, round(value))
    return struct.pack("<HBBf", motor, operation, register, value)


def register_value(data: bytes) -> float:
    return struct.unpack_from("<I" if data[3] in _WHOLE_REGISTERS else "<f", data, 4)[0]


def is_register_reply(data: bytes) -> bool:
    """Feedback comes on the same CAN id, but looks like this only within 0.3% of −PMAX, where no joint may go."""
    return data[0] < 16 and data[1] == 0 and data[2] in (READ, WRITE)


def _code(value: float, low: float, high: float, top: int) -> int:
    if value <= low:
        return 0
    return top if value >= high else int((value - low) / (high - low) * top)
