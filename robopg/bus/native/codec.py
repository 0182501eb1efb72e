"""The body of each frame: a head, then a row for each axis. All are whole numbers, so none can be NaN or infinite.

Angles are the motor's own, in µrad, and speeds in µrad/s. Torques are in steps of the axis's `torque_step`.
"""

import struct
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

MICRO, NANO = 10**6, 10**9
FULL_STIFFNESS, MOST_TORQUE = 0xFFFF, 0x7FFF
ON = 0x80
"""The bit of an axis's status that says so. The other bits are its `Fault`."""


class Kind(IntEnum):
    DESCRIBE = 0x01
    TUNE = 0x02
    ENABLE = 0x03
    COMMAND = 0x04
    POLL = 0x05
    DISABLE = 0x06
    DESCRIPTION = 0x81
    TUNING = 0x82
    STATE = 0x83


class Mode(IntEnum):
    JOINT = 1
    GRIPPER = 2


class Phase(IntEnum):
    OFF = 0
    FOLLOWING = 1
    BRAKING = 2
    HOLDING = 3
    REJOINING = 4


class Refusal(IntEnum):
    NONE = 0
    MALFORMED = 1
    NOT_TUNED = 2
    MOVING = 3
    FAULTY = 4


class Fault(IntEnum):
    NONE = 0
    SILENT = 1
    OVERHEATING = 2
    OVERLOAD = 3
    LOW_VOLTAGE = 4
    HIGH_VOLTAGE = 5
    ENCODER_FAILURE = 6
    WRONG_MODE = 7
    NOT_HOMED = 8


class Description(NamedTuple):
    id: int
    mode: int
    brake: int
    torque_step: int
    """nN·m."""
    zero: int
    """What the firmware takes off the encoder's own angle."""
    model: bytes

    @property
    def model_name(self) -> str:
        """Safe to print."""
        return "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in self.model.partition(b"\0")[0])


class Tuning(NamedTuple):
    kp: int
    kd: int
    torque: int
    speed: int
    acceleration: int
    """The most that the speed may change in a tick."""
    jerk: int
    """The most that `acceleration` may change in a tick."""

    @property
    def usable(self) -> bool:
        """The bounds that keep a device's arithmetic within 64 bits."""
        _, _, torque, speed, most, change = self
        return (
            torque <= MOST_TORQUE
            and all(1 <= limit <= 2**30 for limit in (speed, most, change))
            and max(speed // most, most // change) <= 4096
            and most * (most // change) <= 2**31
        )


class Command(NamedTuple):
    position: int
    velocity: int
    acceleration: int
    """How much `velocity` has changed since the tick before."""
    torque: int
    hold: int
    """The torque that holds the arm where braking from this command ends."""
    inertia: int
    """The torque that it takes, there, to accelerate this axis alone at its limit."""


class State(NamedTuple):
    position: int
    velocity: int
    torque: int
    temperature: int
    """In tenths of a degree Celsius."""
    voltage: int
    """In hundredths of a volt."""
    status: int


class Layout:
    def __init__(self, head: str, row: str) -> None:
        self._head, self._row = struct.Struct("<" + head), struct.Struct("<" + row)

    def size(self, axes: int) -> int:
        return self._head.size + axes * self._row.size

    def pack(self, head: Sequence[int], rows: Iterable[Sequence[int | bytes]]) -> bytes:
        return self._head.pack(*head) + b"".join([self._row.pack(*row) for row in rows])

    def unpack(self, body: bytes) -> tuple[tuple[int, ...], list[tuple[Any, ...]]]:
        return self._head.unpack_from(body), list(self._row.iter_unpack(body[self._head.size :]))

    def holds_whole_rows(self, body: bytes) -> bool:
        return len(body) > self._head.size and (len(body) - self._head.size) % self._row.size == 0


DESCRIPTION = Layout("I", "BBBIi12s")
"""Its head is the last sequence number that the device took."""
TUNING = Layout("HI", "IIHIII")
"""Its head is the tick and the quiet time, µs."""
COMMAND = Layout("H", "iiihhh")
"""Its head is the stiffness."""
STATE = Layout("BB", "iihhHB")
"""Its head is the `Phase`, and the `Refusal` of the request that it answers."""
