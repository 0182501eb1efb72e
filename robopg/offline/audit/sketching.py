"""A log of any length in few enough points to draw."""

from dataclasses import dataclass

import numpy as np

from robopg.arrays import Floats
from robopg.logs import Recording, Signal

_POINTS = 1200


@dataclass(frozen=True, eq=False)
class Sketch:
    """The runs lie end to end. Each line is times, and the extremes near each, (2, points, columns)."""

    shifts: Floats
    """What is added to each run's times."""
    lines: dict[str, tuple[Floats, Floats]]
    """`position`, any `command`, and the `step` from one position's time to the next."""


def sketch(recording: Recording) -> Sketch:
    runs = recording.runs
    first, last = np.transpose([(np.nanmin(run.position.time), np.nanmax(run.position.time)) for run in runs])
    shifts, rows = np.cumsum(last - first) - last, sum(len(run.position.time) for run in runs)
    parts: dict[str, list[tuple[Floats, Floats]]] = {}
    for run, shift in zip(runs, shifts, strict=True):
        steps = Signal(run.position.time[1:], np.diff(run.position.time)[:, None])
        for name, signal in {"position": run.position, "command": run.command, "step": steps}.items():
            if signal is not None and len(signal.time):
                starts = np.arange(0, len(signal.time), rows // _POINTS + 1)
                ends = np.array([each.reduceat(signal.value, starts) for each in (np.fmin, np.fmax)])
                parts.setdefault(name, []).append((signal.time[starts] + shift, ends))
    lines = {
        name: (np.concatenate([time for time, _ in each]), np.concatenate([ends for _, ends in each], axis=1))
        for name, each in parts.items()
    }
    return Sketch(shifts, lines)
