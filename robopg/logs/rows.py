"""A recording as rows that each say which run and episode they are in: what `convert` writes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from robopg.arrays import Floats, Integers
from robopg.logs.recording import Recording, Signal, Trace


class Rows(NamedTuple):
    """Of the signals that share a clock."""

    time: Floats
    episode: Integers
    values: dict[str, Floats]


def each_run(recording: Recording) -> Iterator[list[Rows]]:
    whole = {id(episode): number for number, episode in enumerate(recording.episodes)}
    runs = set(map(id, recording.runs))
    parts = [(number, episode) for number, episode in enumerate(recording.episodes) if id(episode) not in runs]
    for run in recording.runs:
        groups: list[Rows] = []
        for name, signal in run.signals().items():
            if same := next((rows for rows in groups if np.array_equal(rows.time, signal.time)), None):
                same.values[name] = signal.value
            else:
                groups.append(
                    Rows(signal.time, _episodes(name, signal, whole.get(id(run), -1), parts), {name: signal.value})
                )
        yield groups


def _episodes(name: str, signal: Signal, own: int, parts: list[tuple[int, Trace]]) -> Integers:
    labels, clock, done = np.full(len(signal.time), own), np.maximum.accumulate(signal.time), 0
    for number, episode in parts if own < 0 else ():
        if (part := episode.signals().get(name)) is not None:
            first = max(done, int(np.searchsorted(clock, part.time[0])))
            done = first + len(part.time)
            labels[first:done] = number
    return labels


def in_turn(groups: Sequence[Rows], size: int) -> Iterator[tuple[Integers, Integers]]:
    """The group and the row of each, `size` at a time: by time, but each group in its own order."""
    order = np.argsort(np.concatenate([np.maximum.accumulate(rows.time) for rows in groups]), kind="stable")
    firsts = np.cumsum([0, *(len(rows.time) for rows in groups)])
    for start in range(0, len(order), size):
        group = np.searchsorted(firsts, order[start : start + size], side="right") - 1
        yield group, order[start : start + size] - firsts[group]
