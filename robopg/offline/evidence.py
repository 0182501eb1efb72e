"""Logs as a simulator needs them: of one arm, in SI units, with real commands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.logs import MappingSource, Recording
from robopg.logs.opening import Paths, metered_recordings
from robopg.meter import Meter
from robopg.offline.audit import commands_are_states
from robopg.offline.audit.tracks import Tracks
from robopg.offline.audit.units import check_look, command_scales
from robopg.offline.clips import is_whole, sampled
from robopg.offline.compensation import with_unlogged_gravity

_PAST_THE_STOP, _RARELY = 0.2, 0.05


def of_arm(logs: Paths, mapping: MappingSource, arm: Arm, progress: Meter | None = None) -> list[Recording]:
    recordings = [checked(each, arm) for each, _ in metered_recordings(logs, mapping, progress, arm=arm)]
    if not recordings:
        raise InputError("No log was given.")
    return recordings


def commanded(recordings: Sequence[Recording], arm: Arm) -> tuple[list[Recording], list[str]]:
    """Those that can be simulated, and notes: on each of the others, and on what was assumed."""
    causes = [_unusable(recording, arm) for recording in recordings]
    notes = [f"{recording.path} {cause}" for recording, cause in zip(recordings, causes, strict=True) if cause]
    if all(causes):
        raise InputError(notes[0])
    usable = [with_unlogged_gravity(each, arm) for each, cause in zip(recordings, causes, strict=True) if not cause]
    for each in usable:
        if lacking := sum(not is_whole(run) for run in each.runs):
            notes.append(f"{each.path} lacks a joint's position or command in {lacking} of its {len(each.runs)} runs.")
    return usable, [*(f"Left out: {note}" for note in notes), *(note for each in usable for note in each.notes)]


def _unusable(recording: Recording, arm: Arm) -> str | None:
    if not any(sampled(run.command).any() for run in recording.runs):
        return (
            "has no commanded positions to simulate or fit on. If it has them under another name, say so in a mapping."
        )
    if not any(map(is_whole, recording.runs)):
        run = next(run for run in recording.runs if sampled(run.command).any())
        kind, signal = ("commanded", run.command) if sampled(run.position).all() else ("measured", run.position)
        return f"has no {kind} positions for {list(arm.joints)[sampled(signal).argmin()]}."
    if commands_are_states(recording):
        return "has no real commands to simulate or fit on: they are only copies of its measurements."
    if command_scales(Tracks(recording)):
        return "has commands on another scale than its positions. `robopg inspect` gives the factor."
    if recording.arm and not all(np.allclose(recording.arm.column(gain), arm.column(gain)) for gain in ("kp", "kd")):
        return f"was recorded with another kp or kd than {arm.name} has. Give the arm file that drove it."
    return None


def checked(recording: Recording, arm: Arm) -> Recording:
    """It has the arm's joints, which must lie in its range. It gets a note if its unit looks wrong."""
    lower, upper = arm.column("limits.lower"), arm.column("limits.upper")
    outside = sum(
        ((run.position.value < lower - _PAST_THE_STOP) | (run.position.value > upper + _PAST_THE_STOP)).sum(axis=0)
        for run in recording.runs
    )
    shares = np.asarray(outside) / max(1, sum(len(run.position.time) for run in recording.runs))
    if shares.max() > _RARELY:
        joint = int(shares.argmax())
        raise InputError(
            f"{recording.path}: {list(arm.joints)[joint]} is outside {arm.name}'s range, {lower[joint]:.2f} to "
            f"{upper[joint]:.2f} rad, in {shares[joint]:.0%} of the rows. "
            "Check the arm, and the mapping's units, signs and offsets."
        )
    doubts = (f"{recording.path}: {each.text}" for each in check_look(Tracks(recording))[1])
    return replace(recording, notes=(*recording.notes, *doubts))
