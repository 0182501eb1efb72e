"""Where a log's episodes begin, and its signals cut there."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from robopg.arrays import Floats
from robopg.logs.recording import INPUT, Signal, Trace
from robopg.logs.sheet import Numbers, Sheet

_WORDS = ("episode", "ep", "trial", "rollout", "demo", "trajectory", "traj", "run")
_EPISODE = re.compile(rf"({'|'.join(_WORDS)})(?:[ _.]?(?:index|idx|id|number|num|no))?", re.IGNORECASE)
RUN = "robopg_run"
"""A column that `convert` writes where episodes are only parts of a run."""


def episode_column(sheet: Sheet) -> str | None:
    ranked = [(_WORDS.index(found[1].lower()), name) for name in sheet.columns if (found := _EPISODE.fullmatch(name))]
    return next((name for _, name in sorted(ranked) if not np.nan_to_num(np.modf(sheet.columns[name])[0]).any()), None)


def filled(labels: Numbers) -> Numbers:
    """An empty cell has the label above it."""
    present = np.isfinite(labels)
    if present.all() or not present.any():
        return np.nan_to_num(labels)
    return labels[np.maximum.accumulate(np.where(present, np.arange(len(labels)), present.argmax()))]


def restarts(time: Floats) -> Numbers:
    """For each row, how often the clock has gone back to its start and run on from there."""
    time = filled(time)
    steps = np.diff(time)
    again = np.zeros(len(time), bool)
    if (steps < 0).any() and (steps > 0).any():
        step = np.median(steps[steps > 0])
        again[1:-1] = (steps[:-1] < -10 * step) & (time[1:-1] < time[0] + 2 * step) & (abs(steps[1:]) < 5 * step)
    return np.cumsum(again)


def stretches(labels: Numbers) -> dict[tuple[float, int], slice]:
    """Each stretch of one label, under that label and how often it came before."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    seen, found = Counter[float](), {}
    for start, end in pairwise(edges if len(labels) else ()):
        label = labels[start].item()
        found[label, seen[label]] = slice(start, end)
        seen[label] += 1
    return found


def cut(
    signals: Mapping[str, Signal], labels: Mapping[str, Numbers], holding: bool = False
) -> list[tuple[float, Trace]]:
    """A trace for each stretch of the position's labels, with that label.

    With `holding`, an input also keeps the sample before the stretch, since a goal may be sent only once.
    """
    parts = {name: stretches(labels[name]) for name in signals}
    traces = []
    for key, first in parts["position"].items():
        rows = {name: found[key] for name, found in parts.items() if key in found}
        for name in signals if holding else ():
            if name.startswith(INPUT):
                held = np.searchsorted(signals[name].time, signals["position"].time[first.start], side="right") - 1
                if held >= 0:
                    rows[name] = slice(held, max(held + 1, rows[name].stop if name in rows else 0))
        pieces = {name: Signal(signals[name].time[part], signals[name].value[part]) for name, part in rows.items()}
        traces.append((key[0], Trace.of(pieces)))
    return traces


def by_time(signals: Mapping[str, Signal], starts: Floats) -> dict[str, Numbers]:
    """Labels that count `starts`. Before the first, a measurement has −1."""
    labels = {
        name: np.searchsorted(starts, np.maximum.accumulate(signal.time), side="right") - 1
        for name, signal in signals.items()
    }
    return labels if (labels["position"] < 0).any() else {name: label.clip(0) for name, label in labels.items()}
