"""`robopg fit`: an arm file that moves as the logged arm did."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, InstanceOf

from robopg.arm import Arm, load_arm
from robopg.arrays import Floats
from robopg.bringup.destination import Destination
from robopg.logs import MappingSource
from robopg.logs.opening import Paths
from robopg.meter import Meter, parts
from robopg.offline.evidence import commanded, of_arm
from robopg.offline.identification import Identification, identify
from robopg.offline.shadow import rms
from robopg.offline.stretches import Stretch
from robopg.settings import Settings

Interval = tuple[float, float]
"""90%."""


class Fitted(Settings):
    name: str
    unit: str
    declared: float
    value: float
    interval: Interval


class Fit(Settings):
    heldout_rms_before: float
    heldout_rms_after: float
    """Between the measured joints and a simulator that is sent the same commands, rad."""
    heldout_interval_before: Interval
    heldout_interval_after: Interval
    improved: bool
    """If not, the arm is left as it was declared."""
    fitted_seconds: float
    heldout_seconds: float
    parameters: tuple[Fitted, ...]
    undetermined: tuple[str, ...]
    """These are left alone."""
    set_aside: tuple[Stretch, ...]
    """Where the arm was blocked. They count neither in the fit nor in its errors."""
    notes: tuple[str, ...]
    details: Annotated[InstanceOf[Identification], Field(exclude=True, repr=False)]

    @property
    def arm(self) -> Arm:
        return self.details.arm


def fit(
    logs: Paths,
    arm: str | Path,
    out: str | Path | None = None,
    *,
    mapping: MappingSource = None,
    progress: Meter | None = None,
) -> Fit:
    """`arm` has the gains that the logs were recorded with. `out` is a new arm file that extends it, or `arm` itself.

    `progress` is told the share of the work that is done.
    """
    declared, destination = load_arm(arm), None if out is None else Destination(arm, Path(out))
    reading, fitting = parts(progress, [1, 10])
    recordings, notes = commanded(of_arm(logs, mapping, declared, reading), declared)
    found = identify(recordings, declared, fitting)
    if destination:
        destination.write(found.changes)
    return summarised(found, notes)


def summarised(found: Identification, notes: list[str]) -> Fit:
    fitted, reaches = [], found.estimate.reaches
    for each, score, reach, known in zip(
        found.parameters.all, found.estimate.scores, reaches, found.determined, strict=True
    ):
        if known and found.changes:
            low, value, high = each.value(score + np.array([-reach, 0, reach])).tolist()
            fitted.append(
                Fitted(name=each.name, unit=each.unit, declared=each.declared, value=value, interval=(low, high))
            )
    if not found.changes:
        notes = ["The fit did no better on the held-out clips, so the arm is left as it was declared.", *notes]
    elif any(each.name.endswith(".kp") and not 0.5 < each.value / each.declared < 2 for each in fitted):
        notes = [
            "A servo's stiffness is far from its kp. Are the arm file's gains those that the logs were recorded with?",
            *notes,
        ]
    clips = found.held_out
    return Fit(
        heldout_rms_before=float(rms(found.before)),
        heldout_rms_after=float(rms(found.after)),
        heldout_interval_before=_resampled(found.before, found),
        heldout_interval_after=_resampled(found.after, found),
        improved=bool(found.changes),
        fitted_seconds=found.seconds,
        heldout_seconds=sum(clip.end - clip.start for clip in clips.clips),
        parameters=tuple(fitted),
        undetermined=tuple(
            each.name for each, known in zip(found.parameters.all, found.determined, strict=True) if not known
        ),
        set_aside=found.set_aside,
        notes=tuple(dict.fromkeys(notes)),
        details=found,
    )


def _resampled(errors: Floats, found: Identification) -> Interval:
    """Of the RMS, by a bootstrap over whole clips."""
    clip = found.held_out.measured.clip
    squares, counts = (
        np.bincount(clip, part) for part in (np.nansum(errors**2, axis=1), np.isfinite(errors).sum(axis=1))
    )
    draws = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    low, high = np.quantile(squares[draws].sum(axis=1) / np.maximum(counts[draws].sum(axis=1), 1), [0.05, 0.95]) ** 0.5
    return float(low), float(high)
