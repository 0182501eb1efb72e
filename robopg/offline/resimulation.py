"""Logged commands through the simulator, to show where it and the arm part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, InstanceOf

from robopg.arm import Arm, ArmSource, load_arm
from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.logs import MappingSource, Recording
from robopg.logs.opening import Paths
from robopg.meter import Meter, parts
from robopg.offline.clips import cut, gathered
from robopg.offline.evidence import commanded, of_arm
from robopg.offline.shadow import Shadow
from robopg.offline.stretches import Stretch, merged_stretches, stretches
from robopg.settings import Settings
from robopg.simulate.traits import declared_traits

_CLIP, _AT_ONCE = 180.0, 8
"""The simulator runs free for up to this long, s, in so many clips at a time."""
_MOST_DRAWN = 20_000
_MARGIN = 0.25


@dataclass(frozen=True, eq=False)
class Motions:
    """Of the clip that parts most: (rows,) and (rows, joints)."""

    log: str
    time: Floats
    command: Floats
    measured: Floats
    simulated: Floats


class Resimulation(Settings):
    rms: float
    """Between simulated and measured positions, rad."""
    rms_by_joint: dict[str, float]
    parted: tuple[Stretch, ...]
    """Where a joint is further from its simulation than half its `tracking` limit."""
    notes: tuple[str, ...]
    worst: Annotated[InstanceOf[Motions], Field(exclude=True, repr=False)]


def resimulate(
    logs: Paths, arm: ArmSource, mapping: MappingSource = None, *, progress: Meter | None = None
) -> Resimulation:
    """Send the logged commands to the arm of an arm file, with no randomisation."""
    arm, (reading, simulating) = load_arm(arm), parts(progress, [1, 4])
    return resimulated(of_arm(logs, mapping, arm, reading), arm, simulating)


def resimulated(recordings: Sequence[Recording], arm: Arm, progress: Meter) -> Resimulation:
    recordings, notes = commanded(recordings, arm)
    # By length, since the clips of one batch are all simulated for as long as its longest.
    every = sorted(cut(recordings, _CLIP), key=lambda clip: round(clip.end - clip.start, 1))
    squares, counts, parted = np.zeros(len(arm.joints)), np.zeros(len(arm.joints)), []
    worst, largest = None, -1.0
    for first in range(0, len(every), _AT_ONCE):
        clips = gathered(every[first : first + _AT_ONCE], arm)
        errors, measured = Shadow(arm, clips).errors(declared_traits(arm)), clips.measured
        squares += np.nansum(errors**2, axis=0)
        counts += np.isfinite(errors).sum(axis=0)
        parted += stretches(clips, arm, abs(errors) > arm.column("limits.tracking") / 2, _MARGIN).stretches
        by_clip = np.bincount(measured.clip, np.nansum(errors**2, axis=1), len(clips.clips))
        if by_clip.max() > largest and len(rows := np.flatnonzero(measured.clip == by_clip.argmax())):
            rows, largest = rows[:: len(rows) // _MOST_DRAWN + 1], by_clip.max()
            log, position = str(clips.clips[int(by_clip.argmax())].recording.path), measured.position[rows]
            worst = Motions(log, clips.times(arm)[rows], measured.command[rows], position, position + errors[rows])
        progress(min(1, (first + _AT_ONCE) / len(every)))
    if worst is None or not counts.any():
        raise InputError(
            f"{recordings[0].path} is too short to simulate, or all pauses. Look at it with: robopg inspect"
        )
    return Resimulation(
        rms=(squares.sum() / counts.sum()) ** 0.5,
        rms_by_joint=dict(zip(arm.joints, np.sqrt(squares / np.maximum(counts, 1)).tolist(), strict=True)),
        parted=merged_stretches(parted),
        notes=tuple(dict.fromkeys(notes)),
        worst=worst,
    )
