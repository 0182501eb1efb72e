"""Logs cut into clips, each of which the simulator can follow from its first measurement on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Bools, Floats, Integers
from robopg.bus import protocol_of
from robopg.logs.recording import Recording, Signal, Trace

LONGEST_DELAY = 0.25
SETTLING = 0.25
"""A clip's start is known only roughly, so this much of it is not compared, s."""
_PAUSE = 0.5
"""After this long with no measurement, nothing says what the arm did or was told, s."""


class Compensated(Trace):
    """Its controller added the declared arm's gravity torque at the measured pose, with no delay."""


class Clip(NamedTuple):
    recording: Recording
    run: Trace
    start: float
    end: float


def cut(recordings: Sequence[Recording], seconds: float) -> Iterator[Clip]:
    """Of at most that length. Neighbours overlap by `SETTLING`, so that no measurement between them is left out."""
    for recording in recordings:
        for run in recording.runs:
            if run.command is None or not is_whole(run):
                continue
            begun = np.nanmin(run.command.time)
            for number, (start, end) in enumerate(unpaused(run.position)):
                # After a pause, the commands that are still under way were not logged.
                first, last = max(begun, start + LONGEST_DELAY * (number > 0)) + SETTLING, np.nextafter(end, np.inf)
                if last - first >= SETTLING:
                    edges = np.linspace(first, last, max(1, int(np.ceil((last - first) / seconds))) + 1).tolist()
                    yield from (Clip(recording, run, a - SETTLING, b) for a, b in pairwise(edges))


def sampled(signal: Signal | None) -> Bools:
    """Whether each column has any sample."""
    return np.zeros(1, bool) if signal is None else np.asarray(np.isfinite(signal.value).any(axis=0))


def is_whole(run: Trace) -> bool:
    """Whether every joint is both measured and commanded in it."""
    return bool(sampled(run.position).all() and sampled(run.command).all())


def unpaused(signal: Signal) -> list[tuple[float, float]]:
    """The first and last time of each stretch between its pauses."""
    time = np.sort(signal.time[np.isfinite(signal.time)])
    first, last = np.diff(time, prepend=-np.inf) > _PAUSE, np.diff(time, append=np.inf) > _PAUSE
    return list(zip(time[first].tolist(), time[last].tolist(), strict=True))


def held_means(signal: Signal, edges: Floats) -> Floats:
    """The mean from each edge to the next, if each value holds: (..., edges) gives (..., edges − 1, columns)."""
    means = np.zeros((*edges.shape[:-1], edges.shape[-1] - 1, signal.value.shape[1]))
    for index in range(means.shape[-1]):
        time, value = signal.column(index)
        if len(time):
            area = np.concatenate([[0], np.cumsum(value[:-1] * np.diff(time))])
            row = np.maximum(np.searchsorted(time, edges, side="right") - 1, 0)
            means[..., index] = np.diff(area[row] + value[row] * (edges - time[row])) / np.diff(edges)
    return means


@dataclass(frozen=True)
class Measurements:
    """A row for each one that is compared."""

    clip: Integers
    ticks: Floats
    """Since its clip's start."""
    position: Floats
    """NaN where a joint is not to be compared."""
    command: Floats


@dataclass(frozen=True)
class Clips:
    clips: Sequence[Clip]
    position: Floats
    velocity: Floats
    """At the start: (clips, joints)."""
    commands: Floats
    """Each tick's position, velocity and torque, from `lead` ticks before the start: (3, clips, ticks, joints)."""
    lead: int
    compensation: Floats
    """The torque that is added with no delay, from the start: (clips, ticks, joints)."""
    measured: Measurements

    def times(self, arm: Arm) -> Floats:
        """Of the measurements, each on its log's clock."""
        return np.array([clip.start for clip in self.clips])[self.measured.clip] + self.measured.ticks * arm.tick

    def without(self, rows: Integers) -> "Clips":
        position = self.measured.position.copy()
        position[rows] = np.nan
        return replace(self, measured=replace(self.measured, position=position))


def gathered(clips: Sequence[Clip], arm: Arm) -> Clips:
    lead = int(np.ceil(max(LONGEST_DELAY, arm.delay) * arm.rate)) + 2
    steps = np.arange(-lead, int(max(clip.end - clip.start for clip in clips) * arm.rate) + 3) * arm.tick
    commands = np.zeros((3, len(clips), len(steps) - 1, len(arm.joints)))
    compensation = np.zeros(commands[0, :, lead:].shape)
    around = np.empty((len(clips), 3, len(arm.joints)))
    measured: list[tuple[Integers, Floats, Floats, Floats]] = []
    sent = 1 if arm.bus and protocol_of(arm).position_only else 3
    for run in dict.fromkeys(clip.run for clip in clips):
        assert run.command
        own = [index for index, clip in enumerate(clips) if clip.run is run]
        starts, ends = (np.array([getattr(clips[index], edge) for index in own]) for edge in ("start", "end"))
        span = starts.min() + steps[0], starts.max() + steps[-1]  # or each batch of a long run would pass over it all
        for part, signal in enumerate((run.command, run.command_velocity, run.feedforward)[:sent]):
            if signal is not None:
                commands[part, own] = held_means(signal.around(*span), starts[:, None] + steps)
        position = run.position.around(*span)
        if isinstance(run, Compensated):
            compensation[own] = Dynamics(arm).gravity(position.at(starts[:, None] + steps[lead:-1]))
        around[own] = position.at(starts[:, None] + [0, -0.01, 0.01])
        order = np.argsort(position.time, kind="stable")
        bounds = np.searchsorted(position.time[order], [starts + SETTLING, ends])
        for index, start, first, last in zip(own, starts, *bounds, strict=True):
            ticks = (position.time[order[first:last]] - start) * arm.rate
            command = commands[0, index, lead + ticks.astype(int)]
            measured.append((np.full(len(ticks), index), ticks, position.value[order[first:last]], command))
    velocity = (around[:, 2] - around[:, 1]) / 0.02
    rows = Measurements(*(np.concatenate(part) for part in zip(*measured, strict=True)))
    return Clips(clips, around[:, 0], velocity, commands, lead, compensation, rows)
