"""A log of any format in memory: named joints, and signals that each keep their own clock."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats

SIGNALS = ("position", "velocity", "torque", "command", "command_velocity", "feedforward")
INPUT = "inputs/"


class Signal(NamedTuple):
    time: Floats
    """(rows,), s, as logged: it may repeat or run backwards. All signals of a trace count from the same moment."""
    value: Floats
    """(rows, columns). NaN where a row has no sample of that column."""

    def column(self, index: int) -> tuple[Floats, Floats]:
        """The times and values of one column's samples, with time strictly rising. Of equal times, the last is kept."""
        present = np.isfinite(self.value[:, index]) & np.isfinite(self.time)
        if present.all() and (self.time[1:] > self.time[:-1]).all():
            return self.time, self.value[:, index]
        rows = np.flatnonzero(present)
        rows = rows[np.argsort(self.time[rows], kind="stable")]
        rows = rows[np.diff(self.time[rows], append=np.inf) > 0]
        return self.time[rows], self.value[rows, index]

    def around(self, start: float, end: float) -> "Signal":
        """The rows between those times, and one more on each side; or all on that side, if that one lacks a column."""
        begun, unended = self.time >= start, self.time[::-1] <= end
        if not (begun.any() and unended.any()):
            return self
        first, last = max(int(begun.argmax()) - 1, 0), min(len(unended) - int(unended.argmax()), len(unended) - 1)
        whole = [np.isfinite(self.value[row]).all() for row in (first, last)]
        rows = slice(first if whole[0] else None, last + 1 if whole[1] else None)
        return Signal(self.time[rows], self.value[rows])

    def at(self, time: Floats) -> Floats:
        """(*time.shape, columns), along straight lines between samples. NaN for a column with none."""
        columns = map(self.column, range(self.value.shape[1]))
        return np.stack([np.interp(time, *each) if len(each[0]) else time * np.nan for each in columns], axis=-1)


@dataclass(frozen=True, eq=False)
class Trace:
    """An unbroken stretch of a log. Each signal but the inputs has a column for each of the recording's joints."""

    position: Signal
    velocity: Signal | None = None
    torque: Signal | None = None
    command: Signal | None = None
    """The positions that the servos were told to take. Each holds until the next."""
    command_velocity: Signal | None = None
    feedforward: Signal | None = None
    """The speeds and torques that they were sent as well."""
    inputs: Mapping[str, Signal] = field(default_factory=dict)
    """`goal`, objects and so on: x y z in the arm's base frame, and for a pose also w x y z."""

    @classmethod
    def of(cls, signals: Mapping[str, Signal]) -> "Trace":
        inputs = {name.removeprefix(INPUT): signal for name, signal in signals.items() if name.startswith(INPUT)}
        return cls(**{name: signals[name] for name in SIGNALS if name in signals}, inputs=inputs)

    def signals(self) -> dict[str, Signal]:
        """All that it has. An input is named `inputs/NAME`."""
        present = {name: signal for name in SIGNALS if (signal := getattr(self, name)) is not None}
        return present | {INPUT + name: signal for name, signal in self.inputs.items()}


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    format: str
    joints: tuple[str, ...]
    si: bool
    """Whether the units are known, and so SI. If not, the values are the file's own numbers."""
    runs: tuple[Trace, ...]
    """All that it holds. The pose may jump from one to the next."""
    episodes: tuple[Trace, ...]
    """The attempts at a task. They are the runs, except in a drive's log, where they are parts of one."""
    stated_rate: float | None = None
    """What the file or the mapping claims, Hz."""
    arm: Arm | None = None
    """The arm file that a robopg driver recorded with."""
    cut_short: bool = False
    notes: tuple[str, ...] = ()
    """What the reader assumed or left out, a sentence each."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    """The columns that were taken by their names, as a mapping would give them."""
    unused: tuple[str, ...] = ()
    """The columns and topics that were left."""

    def changed(self, change: Callable[[Trace], Trace]) -> "Recording":
        """With `change` made to each run and episode."""
        new = {id(trace): change(trace) for trace in dict.fromkeys((*self.runs, *self.episodes))}
        runs, episodes = (tuple(new[id(trace)] for trace in traces) for traces in (self.runs, self.episodes))
        return replace(self, runs=runs, episodes=episodes)
