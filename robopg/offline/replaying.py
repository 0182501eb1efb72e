"""A policy on logged states: a regression check, which says whether it acts as the logged one did, not how well."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, InstanceOf

from robopg.arm import Arm, ArmSource, load_arm
from robopg.arrays import Floats
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.logs import LogMapping, MappingSource, each_recording, on_arm, read_log
from robopg.logs.finding import logs_in
from robopg.logs.layout import SUFFIX
from robopg.logs.opening import Paths
from robopg.logs.sheet import UnmappedError, listed
from robopg.offline.evidence import check_range, of_arm
from robopg.offline.situations import Situations, is_drive_log, of_drive, of_recording
from robopg.policy import Policy
from robopg.policy.contract import EXCITATION
from robopg.settings import Settings

UNFAMILIAR = 5.0
"""A state is that if any value of its observation is this many standard deviations from its mean in training."""

_BATCH = 2048
_WIDEST_ERROR = 2.0
_SPEED_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Decisions:
    """A row for each, in the order of the logs. NaN where there is nothing to compare with."""

    largest_error: Floats
    mean_square_error: Floats
    clipped: Floats
    """The share of the joints."""
    deviation: Floats
    """Of the observation's value that is furthest from training."""
    term: Floats
    """The number of that value's term."""


class Replay(Settings):
    decisions: int
    """How many were compared. In a drive's log, those with a finite action that came in time."""
    skipped: int
    """Further ones, in which the arm moved faster than this policy's limits allow."""
    max_action_error: float | None
    rms_action_error: float | None
    """Over joints and decisions. Actions span −1 to 1, and one that the policy fails to give counts as 2."""
    clipped_fraction: float
    """The share of this policy's joint actions whose speed the envelope had not delivered by the period's end."""
    unfamiliar_fraction: float | None
    """The share of the states that lie outside what the policy was trained on."""
    unfamiliar_term: str | None
    """The observation term that most often makes them so."""
    same_policy: bool
    """Whether this very file drove every log."""
    simulation: Any
    """A `Resimulation`, or None, with a note that says why."""
    notes: tuple[str, ...]
    each: Annotated[InstanceOf[Decisions], Field(exclude=True, repr=False)]


def replay(log: Paths, policy: str | Path, *, arm: ArmSource | None = None, mapping: MappingSource = None) -> Replay:
    """Run a policy file on the states in logs of any format, and send their commands to a simulator.

    `arm` is the one that was logged. By default it is a drive's own, and for other logs the policy's.
    """
    network, notes, paths = Policy(policy), list[str](), [log] if isinstance(log, str | Path) else list(log)
    spec, given = network.contract.driven_section()[0], None if arm is None else load_arm(arm)
    columns, answered, same_policy, logged_arm = [np.empty((5, 0))], 0, True, spec.arm
    logs, step = [log for path in paths for log in _logs(Path(path), notes)], None
    for situations in (each for path in logs for each in _situations(path, network, given, mapping, notes)):
        if step is None or situations.arm is not logged_arm:
            step = _step(situations, network)
        answered, logged_arm = answered + len(situations.time), situations.arm
        same_policy &= situations.digest == network.digest
        columns += _compared(situations, step, network)
    each, named = Decisions(*np.hstack(columns)), ", ".join(map(str, paths))
    if not answered:
        cause = notes[-1] if notes and step is None else "the policy answered no request in it, or it is too short."
        raise InputError(f"{named} has nothing to replay: {cause}")
    if not len(each.clipped):
        raise InputError(f"{named} has nothing to replay: all of its motion is outside this policy's limits.")
    compared, strange = np.isfinite(each.largest_error), each.term[each.deviation > UNFAMILIAR].astype(int)
    if network.observed is None:
        notes.append("The policy file does not say what it saw in training. With normalise on, export it again.")
    return Replay(
        decisions=len(each.clipped),
        skipped=answered - len(each.clipped),
        max_action_error=each.largest_error[compared].max() if compared.any() else None,
        rms_action_error=each.mean_square_error[compared].mean() ** 0.5 if compared.any() else None,
        clipped_fraction=each.clipped.mean(),
        unfamiliar_fraction=None if network.observed is None else len(strange) / len(each.clipped),
        unfamiliar_term=spec.observation[np.bincount(strange).argmax()].kind if len(strange) else None,
        same_policy=same_policy,
        simulation=_simulation(logs, given or logged_arm, mapping, notes),
        notes=tuple(dict.fromkeys(notes)),
        each=each,
    )


def _logs(path: Path, notes: list[str]) -> list[Path]:
    """Of a folder that has drives' logs, only those are read."""
    if not path.is_dir() or not (drives := list(filter(is_drive_log, sorted(path.glob(f"*{SUFFIX}"))))):
        return [path]
    with suppress(OSError):
        if others := [other.relative_to(path) for other in sorted({*logs_in(path, LogMapping())} - {*drives})]:
            notes.append(f"Left out {listed(others)}: only the drives' logs in {path} are read.")
    return drives


def _situations(
    path: Path, policy: Policy, arm: Arm | None, mapping: MappingSource, notes: list[str]
) -> Iterator[Situations]:
    spec, drives = policy.contract.arm_section()[0], [path] * is_drive_log(path)
    for recording in () if drives else each_recording(path, mapping):
        if is_drive_log(recording.path):
            drives.append(recording.path)
            continue
        recording = on_arm(recording, arm or spec.arm)
        check_range(recording, arm or spec.arm)
        notes += recording.notes
        yield from of_recording(recording, spec, arm or spec.arm, notes)
    for log in map(read_log, drives):
        if log.contract.origin.algorithm == EXCITATION:
            notes.append(f"{log.path} is an excitation, with no policy's actions to compare with.")
        else:
            yield of_drive(log)


def _step(situations: Situations, policy: Policy) -> ControlStep:
    try:
        return ControlStep(policy.contract.arm_section()[0], policy.contract.on_arm(situations.arm))
    except InputError as error:
        raise InputError(f"{situations.path}: {error}") from error


def _compared(situations: Situations, step: ControlStep, policy: Policy) -> Iterator[Floats]:
    """The fields of `Decisions`, in batches."""
    spec = step.spec
    if missing := sorted(spec.inputs.keys() - situations.states.inputs.keys()):
        raise InputError(f"The policy needs the inputs {missing}, which {situations.path} does not have.")
    rows = np.flatnonzero(step.envelope.admits(situations.states.command))
    terms = np.repeat(np.arange(len(spec.observation)), [term.size for term in spec.observation])
    mean, deviation = (np.nan, np.nan) if (observed := policy.observed) is None else observed
    for first in range(0, len(rows), _BATCH):
        batch = situations.only(rows[first : first + _BATCH])
        action, path, _ = step.decide(batch.states, policy)
        errors = np.full(action.shape, np.nan)
        if batch.actions is not None:
            errors = np.nan_to_num(np.abs(action - batch.actions), nan=_WIDEST_ERROR, posinf=_WIDEST_ERROR)
        clipped = ~(np.abs(path.end().velocity - step.velocity(action)) <= _SPEED_TOLERANCE)
        scores = np.abs(step.observe(batch.states) - mean) / deviation
        errors_part = errors.max(axis=1), np.square(errors).mean(axis=1)
        yield np.array([*errors_part, clipped.mean(axis=1), scores.max(axis=1), terms[scores.argmax(axis=1)]])


def _simulation(logs: list[Path], arm: Arm, mapping: MappingSource, notes: list[str]) -> Any:
    if find_spec("mujoco") is None or find_spec("gymnasium") is None:
        notes.append("The commands were not simulated: that takes robopg's sim extra.")
        return None
    from robopg.offline.resimulation import resimulated

    try:
        recordings = []
        for log in logs:
            try:
                recordings += of_arm(log, mapping, arm)
            except UnmappedError as error:  # as a drive that ended before its first tick
                notes.append(f"Not simulated: {error}")
        return resimulated(recordings, arm) if recordings else None
    except InputError as error:
        notes.append(f"The commands were not simulated: {error}")
        return None
