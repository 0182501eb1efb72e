"""The emulator's own account of what it received and what it did."""

import io
import math
import zipfile
import zlib
from array import array
from dataclasses import dataclass, fields
from enum import IntEnum
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from robopg.arrays import Bools, Floats
from robopg.errors import InputError
from robopg.files import read_file, write_file

NO_PART = [0.0] * 7


class Kind(IntEnum):
    SETPOINT = 0
    ENABLE = 1
    DISABLE = 2


class Target(NamedTuple):
    """One joint's set-point as it came off the wire, in the joint's terms. The default is limp."""

    position: float = 0.0
    velocity: float = 0.0
    kp: float = 0.0
    kd: float = 0.0
    torque: float = 0.0
    position_step: float = 0.0
    velocity_step: float = 0.0
    """The wire's resolution."""
    most_torque: float = math.inf


class Event(NamedTuple):
    time: float
    joint: int
    kind: int
    true_position: float
    sent: bool
    arrived: bool
    """Without faults an event is both. With them, what the host sent and what the motor took are events apart."""
    target: Target


class Sample(NamedTuple):
    """The true state, as in `Record`."""

    time: float
    position: list[float]
    velocity: list[float]
    torque: list[float]
    kp: list[float]
    enabled: list[bool]
    meant: list[bool]
    tool: list[float]
    gripper: list[float]
    turn: list[float]
    part: list[float]
    force: float


class Witness(Protocol):
    def received(self, event: Event) -> None: ...

    def moved(self, sample: Sample) -> None: ...


_EVENT = np.dtype([(name, np.float64) for name in (*Event._fields[:-1], *Target._fields)])


@dataclass(frozen=True)
class Record:
    """Times are on the clock that the driver uses: the system's monotonic clock, or the lockstep clock."""

    time: Floats
    """(samples,), s."""
    position: Floats
    velocity: Floats
    torque: Floats
    kp: Floats
    """The commanded stiffness that is acting."""
    enabled: Bools
    meant: Bools
    """Whether the host's last word to the motor was to hold. These six are (samples, joints)."""
    tool: Floats
    """(samples, 3), m."""
    gripper: Floats
    """(samples, 2): its position and torque; zeros if there is none."""
    turn: Floats
    """(samples, 4): the last link's orientation."""
    part: Floats
    """(samples, 7): its pose; zeros if there is none."""
    force: Floats
    """(samples,): on the hand, N."""
    events: NDArray[np.void]
    """A row for each `Event`, with the fields of its `Target` laid out beside the others."""

    @property
    def received(self) -> NDArray[np.void]:
        """The events that reached a joint's motor."""
        return self.events[self.events["arrived"] > 0]

    def setpoints(self, joint: int) -> NDArray[np.void]:
        received = self.received
        return received[(received["joint"] == joint) & (received["kind"] == Kind.SETPOINT)]

    def replay(self, witness: Witness) -> None:
        """Show `witness` all the events, and then all the samples."""
        for row in self.events:
            time, joint, kind, true_position, sent, arrived, *target = row.item()
            witness.received(Event(time, int(joint), int(kind), true_position, sent > 0, arrived > 0, Target(*target)))
        for sample in zip(*(getattr(self, name) for name in Sample._fields), strict=True):
            witness.moved(Sample(*(part.tolist() for part in sample)))

    def write(self, path: Path) -> None:
        data = io.BytesIO()
        np.savez(data, allow_pickle=False, **vars(self))
        write_file(path, data.getvalue())


def read_record(path: Path) -> Record:
    data = io.BytesIO(read_file(path, most_bytes=2**31))
    try:
        with np.lib.npyio.NpzFile(data, allow_pickle=False) as arrays:
            stored, count = dict(arrays), len(arrays["time"])
        absent: dict[str, Any] = {"turn": np.zeros((count, 4)), "part": np.zeros((count, 7)), "force": np.zeros(count)}
        return Record(**{field.name: (absent | stored)[field.name] for field in fields(Record)})
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not an emulator's record, or a damaged one.") from error


class Recorder:
    """A `Witness` that keeps everything. A row goes in with one call, so Ctrl-C cannot leave part of one."""

    def __init__(self, joints: int) -> None:
        self._joints, self._events, self._samples = joints, array("d"), array("d")

    def received(self, event: Event) -> None:
        self._events.extend(event[:-1] + event.target)

    def moved(self, sample: Sample) -> None:
        self._samples.fromlist([sample.time, *chain.from_iterable(sample[1:-1]), sample.force])

    def record(self) -> Record:
        ends = np.cumsum([1, *[self._joints] * 6, 3, 2, 4, 7, 1])
        table = np.array(self._samples).reshape(-1, ends[-1])
        time, position, velocity, torque, kp, enabled, meant, *others, force = np.split(table, ends[:-1], axis=1)
        (tool, gripper, turn, part), events = others, np.array(self._events).view(_EVENT)
        motors = kp, enabled > 0, meant > 0
        return Record(time[:, 0], position, velocity, torque, *motors, tool, gripper, turn, part, force[:, 0], events)
