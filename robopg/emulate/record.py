"""The emulator's own account of what it received and what it did."""

import io
import zipfile
import zlib
from array import array
from dataclasses import dataclass, fields
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from robopg.arrays import Bools, Floats
from robopg.errors import InputError
from robopg.files import read_file, write_file


class Kind(IntEnum):
    SETPOINT = 0
    ENABLE = 1
    DISABLE = 2


class Target(NamedTuple):
    """One joint's set-point as it came off the wire, in the arm file's sign and offset. The default is limp."""

    position: float = 0.0
    velocity: float = 0.0
    kp: float = 0.0
    kd: float = 0.0
    torque: float = 0.0
    position_step: float = 0.0
    velocity_step: float = 0.0
    """The wire's resolution."""


class Event(NamedTuple):
    time: float
    joint: int
    kind: int
    true_position: float
    target: Target


class Sample(NamedTuple):
    """The true state, as in `Record`."""

    time: float
    position: list[float]
    velocity: list[float]
    torque: list[float]
    kp: list[float]
    enabled: list[bool]
    tool: list[float]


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
    """These five are (samples, joints)."""
    tool: Floats
    """(samples, 3), m."""
    received: NDArray[np.void]
    """A row for each `Event`, with the fields of its `Target` laid out beside the others."""

    def setpoints(self, joint: int) -> NDArray[np.void]:
        return self.received[(self.received["joint"] == joint) & (self.received["kind"] == Kind.SETPOINT)]

    def replay(self, witness: Witness) -> None:
        """Show `witness` all the events, and then all the samples."""
        for row in self.received:
            time, joint, kind, true_position, *target = row.item()
            witness.received(Event(time, int(joint), int(kind), true_position, Target(*target)))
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
            return Record(**{field.name: arrays[field.name] for field in fields(Record)})
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not an emulator's record, or a damaged one.") from error


class Recorder:
    """A `Witness` that keeps everything. A row goes in with one call, so Ctrl-C cannot leave part of one."""

    def __init__(self, joints: int) -> None:
        self._joints, self._events, self._samples = joints, array("d"), array("d")

    def received(self, event: Event) -> None:
        self._events.extend(event[:-1] + event.target)

    def moved(self, sample: Sample) -> None:
        time, position, velocity, torque, kp, enabled, tool = sample
        self._samples.fromlist([time, *position, *velocity, *torque, *kp, *enabled, *tool])

    def record(self) -> Record:
        table = np.array(self._samples).reshape(-1, 5 * self._joints + 4)
        position, velocity, torque, kp, enabled = np.split(table[:, 1:-3], 5, axis=1)
        events = np.array(self._events).view(_EVENT)
        return Record(table[:, 0], position, velocity, torque, kp, enabled > 0, table[:, -3:], events)
