"""What a log holds, and what is wrong with it."""

from pathlib import Path
from statistics import median
from typing import Annotated

import numpy as np
from pydantic import Field, InstanceOf

from robopg.arm import Arm, ArmSource, load_arm
from robopg.errors import InputError
from robopg.logs import LogMapping, MappingSource, Recording
from robopg.logs.drafting import blank_draft, draft
from robopg.logs.mapping import RANGE, load_mapping
from robopg.logs.matching import check_units, logged_as
from robopg.logs.opening import Paths, metered_recordings
from robopg.logs.sheet import OtherJointsError, UnmappedError
from robopg.meter import Meter, unmetered
from robopg.offline.audit import Finding, lag
from robopg.offline.audit.findings import finding
from robopg.offline.audit.following import check_commands
from robopg.offline.audit.limits import check_limits
from robopg.offline.audit.sensors import check_motion, check_repeats, check_signals
from robopg.offline.audit.sketching import Sketch, sketch
from robopg.offline.audit.timing import check_clock, streams
from robopg.offline.audit.tracks import Tracks
from robopg.offline.audit.units import check_look, check_scales, command_scales
from robopg.settings import Settings


class JointAudit(Settings):
    first: float
    last: float
    lowest: float
    highest: float
    """Measured positions."""
    lag_s: float | None
    peak_torque: float | None


class LogAudit(Settings):
    """Of one log. Values are SI if `units` says so, and otherwise the file's own numbers."""

    path: Path
    format: str
    rows: int
    """Of measured positions."""
    command_rows: int
    episodes: int
    duration_s: float
    joints: tuple[str, ...]
    signals: tuple[str, ...]
    si: bool
    units: str
    """`SI`, or what the numbers look like."""
    rate_hz: float | None
    """Measurements a second, without the pauses."""
    median_step_s: float | None
    stated_rate_hz: float | None
    lag_s: float | None
    """From command to measurement, over all joints but grippers."""
    velocity_lag_s: float | None
    tracking_rms: float | None
    tracking_rms_after_lag: float | None
    by_joint: dict[str, JointAudit]
    cut_short: bool
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    """What the reader assumed or left out."""
    unused: tuple[str, ...]
    """The columns and topics that it did not take."""
    mapping: str
    """A mapping file to start from."""
    sketch: Annotated[InstanceOf[Sketch], Field(exclude=True, repr=False)]


class Inspection(Settings):
    rows: int
    episodes: int
    duration_s: float
    joints: tuple[str, ...]
    """Sums over the logs, and all their joints."""
    rate_hz: float | None
    lag_s: float | None
    """Medians over the logs."""
    logs: tuple[LogAudit, ...]


def inspect(
    log: Paths,
    mapping: MappingSource = None,
    arm: ArmSource | None = None,
    *,
    draft_to: str | Path | None = None,
    progress: Meter | None = None,
) -> Inspection:
    """Limits are checked against `arm`, or the one that a drive recorded.

    `draft_to` is a new file for the first log's mapping. It is written even if the log does not open without one.
    """
    mapping, arm = load_mapping(mapping), None if arm is None else load_arm(arm)
    try:
        found = metered_recordings(log, mapping, progress, work=1, arm=arm if mapping.unit == RANGE else None)
        logs = tuple(audit(recording, arm, mapping, meter) for recording, meter in found)
    except UnmappedError as error:
        if draft_to is None or isinstance(error, OtherJointsError):
            raise
        _write_new(Path(draft_to), blank_draft(mapping, error.offered))
        raise InputError(f"{error} A mapping to fill in is in {draft_to}.") from error
    if not logs:
        raise InputError("No log was given.")
    if draft_to is not None:
        _write_new(Path(draft_to), logs[0].mapping)
    rates, lags = ([it for each in logs if (it := getattr(each, name)) is not None] for name in ("rate_hz", "lag_s"))
    return Inspection(
        rows=sum(each.rows for each in logs),
        episodes=sum(each.episodes for each in logs),
        duration_s=sum(each.duration_s for each in logs),
        joints=tuple(dict.fromkeys(joint for each in logs for joint in each.joints)),
        rate_hz=median(rates) if rates else None,
        lag_s=median(lags) if lags else None,
        logs=logs,
    )


def audit(
    recording: Recording, arm: Arm | None = None, mapping: LogMapping | None = None, progress: Meter = unmetered
) -> LogAudit:
    """`inspect` for a log that is in memory. `mapping`, which it was read with, is only for the draft."""
    tracks, measured = Tracks(recording), streams(recording, "position")
    if not measured:
        raise InputError(f"{recording.path} has no position that is a number.")
    scales, (look, findings) = command_scales(tracks), check_look(tracks)
    lagging, (rate, step) = lag(recording, scales=scales), measured[0].rate
    if recording.cut_short:
        findings.append(finding("cut_short", "It was cut short, as by a crash. This is all that came before the cut."))
    checks = [
        check_scales(tracks, scales, look),
        check_clock(recording, measured),
        check_repeats(tracks),
        check_motion(tracks, look.radian, lagging.seconds or 0.0, scales),
        check_commands(tracks, look.radian, lagging.seconds or 0.0, scales),
        check_signals(tracks),
    ]
    if arm := arm or (recording.arm if recording.arm and tuple(recording.arm.joints) == recording.joints else None):
        places = {name: recording.joints.index(other) for name, other in logged_as(recording, arm).items()}
        check_units(recording)
        checks.append(check_limits(tracks, places, arm))
    for done, check in enumerate(checks, 1):
        findings += check
        progress(done / len(checks))
    return LogAudit(
        path=recording.path,
        format=recording.format,
        rows=sum(len(run.position.time) for run in recording.runs),
        command_rows=sum(len(run.command.time) for run in recording.runs if run.command),
        episodes=len(recording.episodes),
        duration_s=sum(np.nanmax(run.position.time) - np.nanmin(run.position.time) for run in recording.runs),
        joints=recording.joints,
        signals=tuple(dict.fromkeys(name for run in recording.runs for name in run.signals())),
        si=recording.si,
        units=look.name,
        rate_hz=rate,
        median_step_s=step,
        stated_rate_hz=recording.stated_rate,
        lag_s=lagging.seconds,
        velocity_lag_s=None if scales else lag(recording, ("velocity", "command_velocity")).seconds,
        tracking_rms=lagging.rms_before,
        tracking_rms_after_lag=lagging.rms_after,
        by_joint=_by_joint(tracks, lagging.by_joint),
        cut_short=recording.cut_short,
        findings=tuple(findings),
        notes=recording.notes,
        unused=recording.unused,
        mapping=draft(recording, mapping or LogMapping(), look.name),
        sketch=sketch(recording),
    )


def _by_joint(tracks: Tracks, lags: dict[str, float | None]) -> dict[str, JointAudit]:
    audits = {}
    for joint, name in enumerate(tracks.joints):
        if position := tracks.of("position", joint):
            value, torque = position.value, tracks.of("torque", joint)
            peak = torque.peak() if torque else None
            audits[name] = JointAudit(
                first=value[0],
                last=value[-1],
                lowest=value.min(),
                highest=value.max(),
                lag_s=lags[name],
                peak_torque=peak,
            )
    return audits


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
