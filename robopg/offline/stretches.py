"""Marked measurements as stretches of time."""

from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Bools, Integers
from robopg.offline.clips import Clips
from robopg.settings import Settings


class Stretch(Settings):
    log: str
    run: int
    """Which of its unbroken stretches, from 0. In most formats those are its episodes."""
    start: float
    end: float
    """On the log's clock, s."""
    joints: tuple[str, ...]


class Found(NamedTuple):
    rows: Integers
    stretches: list[Stretch]


def stretches(clips: Clips, arm: Arm, marked: Bools, margin: float) -> Found:
    """The marked measurements, (rows, joints), with a margin, joined where they touch."""
    measured, times, names = clips.measured, clips.times(arm), np.array(list(arm.joints))
    rows, found = [np.empty(0, np.int64)], []
    runs = {clip.run: clip.recording for clip in clips.clips}
    numbers = {run: number for number, run in enumerate(runs)}
    of_row = np.array([numbers[clip.run] for clip in clips.clips])[measured.clip]
    for number, (run, recording) in enumerate(runs.items()):
        own = np.flatnonzero(of_row == number)
        own = own[np.argsort(times[own], kind="stable")]
        hits, clock = own[marked[own].any(axis=1)], times[own]
        for group in np.split(hits, np.flatnonzero(np.diff(times[hits]) > 2 * margin) + 1) if len(hits) else ():
            start, end = max(times[group[0]] - margin, clock[0]), min(times[group[-1]] + margin, clock[-1])
            rows.append(own[np.searchsorted(clock, start) : np.searchsorted(clock, end, side="right")])
            joints = tuple(names[marked[group].any(axis=0)].tolist())
            found.append(
                Stretch(log=str(recording.path), run=recording.runs.index(run), start=start, end=end, joints=joints)
            )
    return Found(np.concatenate(rows), found)


def merged_stretches(found: list[Stretch]) -> tuple[Stretch, ...]:
    """In order, with those that overlap as one."""
    merged: list[Stretch] = []
    for each in sorted(found, key=lambda stretch: (stretch.log, stretch.run, stretch.start)):
        if merged and (last := merged[-1]).log == each.log and last.run == each.run and last.end >= each.start:
            joints = tuple(dict.fromkeys(last.joints + each.joints))
            each = merged.pop().model_copy(update={"end": max(last.end, each.end), "joints": joints})
        merged.append(each)
    return tuple(merged)
