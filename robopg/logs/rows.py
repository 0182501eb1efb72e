"""A recording as rows that each say which run and episode they are in: what `convert` writes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from robopg.arrays import Floats, Integers
from robopg.logs.recording import Recording, Signal, Trace
from robopg.meter import Meter, parts

Block = tuple[Integers, Integers]
"""Some rows: the group of each, and its place there."""
_BLOCK = 2**16


class Rows(NamedTuple):
    """Of the signals that share a clock."""

    time: Floats
    episode: Integers
    values: dict[str, Floats]


def each_run(recording: Recording, progress: Meter) -> Iterator[tuple[list[Rows], Iterator[Block]]]:
    """Its rows, and their order."""
    whole = {id(episode): number for number, episode in enumerate(recording.episodes)}
    runs = set(map(id, recording.runs))
    inside = [(number, episode) for number, episode in enumerate(recording.episodes) if id(episode) not in runs]
    for run, share in zip(
        recording.runs, parts(progress, [len(run.position.time) for run in recording.runs]), strict=True
    ):
        groups: list[Rows] = []
        for name, signal in run.signals().items():
            if same := next((rows for rows in groups if np.array_equal(rows.time, signal.time)), None):
                same.values[name] = signal.value
            else:
                groups.append(
                    Rows(signal.time, _episodes(name, signal, whole.get(id(run), -1), inside), {name: signal.value})
                )
        yield groups, _in_turn(groups, share)


def _episodes(name: str, signal: Signal, own: int, inside: list[tuple[int, Trace]]) -> Integers:
    labels, clock, done = np.full(len(signal.time), own), np.maximum.accumulate(signal.time), 0
    for number, episode in inside if own < 0 else ():
        if (part := episode.signals().get(name)) is not None:
            first = max(done, int(np.searchsorted(clock, part.time[0])))
            done = first + len(part.time)
            labels[first:done] = number
    return labels


def _in_turn(groups: Sequence[Rows], progress: Meter) -> Iterator[Block]:
    """By time, but each group in its own order."""
    order = np.argsort(np.concatenate([np.maximum.accumulate(rows.time) for rows in groups]), kind="stable")
    firsts = np.cumsum([0, *(len(rows.time) for rows in groups)])
    for start in range(0, len(order), _BLOCK):
        group = np.searchsorted(firsts, order[start : start + _BLOCK], side="right") - 1
        yield group, order[start : start + _BLOCK] - firsts[group]
        progress((start + _BLOCK) / len(order))
