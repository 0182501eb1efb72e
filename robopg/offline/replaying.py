"""A policy on logged states: a regression check, which says whether it acts as the logged one did, not how well."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, InstanceOf

from robopg.arm import Arm, ArmSource, load_arm
from robopg.control.spec import ControlSpec
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.logs import LogMapping, MappingSource, Recording, on_arm, read_log
from robopg.logs.finding import logs_in
from robopg.logs.formats.drive import as_recording
from robopg.logs.joints import as_mapped
from robopg.logs.mapping import load_mapping
from robopg.logs.opening import Paths, as_paths, metered_recordings
from robopg.logs.reader import is_drive_log
from robopg.logs.sheet import listed
from robopg.meter import Meter, parts
from robopg.offline.decisions import UNFAMILIAR, Decisions, compared
from robopg.offline.evidence import checked
from robopg.offline.situations import Situations, of_drive, of_recording
from robopg.policy import Policy
from robopg.policy.contract import EXCITATION
from robopg.settings import Settings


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


def replay(
    log: Paths,
    policy: str | Path,
    *,
    arm: ArmSource | None = None,
    mapping: MappingSource = None,
    progress: Meter | None = None,
) -> Replay:
    """Run a policy file on the states in logs of any format, and send their commands to a simulator.

    `arm` is the one that was logged. By default it is a drive's own, and for other logs the policy's.
    """
    network, paths, (acting, simulating) = Policy(policy), as_paths(log), parts(progress, [1, 1])
    logs = _Logs(network.contract.driven_section()[0], None if arm is None else load_arm(arm), load_mapping(mapping))
    columns, answered, same_policy, logged_arm, step = [np.empty((5, 0))], 0, True, logs.spec.arm, None
    for path, share in zip(paths, parts(acting, [1] * len(paths)), strict=True):
        for situations, working in logs.situations(path, share):
            if step is None or situations.arm is not logged_arm:
                step = _step(situations, network)
            answered, logged_arm = answered + len(situations.time), situations.arm
            same_policy &= situations.digest == network.digest
            columns += compared(situations, step, network, working)
    acting(1)
    notes = logs.notes
    each, named = Decisions(*np.hstack(columns)), ", ".join(map(str, paths))
    if not answered:
        cause = notes[-1] if notes and step is None else "the policy answered no request in it, or it is too short."
        raise InputError(f"{named} has nothing to replay: {cause}")
    if not len(each.clipped):
        raise InputError(f"{named} has nothing to replay: all of its motion is outside this policy's limits.")
    known, strange = np.isfinite(each.largest_error), each.term[each.deviation > UNFAMILIAR].astype(int)
    if network.observed is None:
        notes.append("The policy file does not say what it saw in training. With normalise on, export it again.")
    return Replay(
        decisions=len(each.clipped),
        skipped=answered - len(each.clipped),
        max_action_error=each.largest_error[known].max() if known.any() else None,
        rms_action_error=each.mean_square_error[known].mean() ** 0.5 if known.any() else None,
        clipped_fraction=each.clipped.mean(),
        unfamiliar_fraction=None if network.observed is None else len(strange) / len(each.clipped),
        unfamiliar_term=logs.spec.observation[np.bincount(strange).argmax()].kind if len(strange) else None,
        same_policy=same_policy,
        simulation=_simulation(logs.recordings, logs.arm or logged_arm, notes, simulating),
        notes=tuple(dict.fromkeys(notes)),
        each=each,
    )


class _Logs:
    """Each is read once: for its situations now, and for the simulator later."""

    def __init__(self, spec: ControlSpec, arm: Arm | None, mapping: LogMapping) -> None:
        self.spec, self.arm, self._mapping = spec, arm, mapping
        self.recordings, self.notes = list[Recording](), list[str]()

    def situations(self, path: Path, progress: Meter) -> Iterator[tuple[Situations, Meter]]:
        """Each with a meter for the work on it. Of a folder that has drives' logs, only those are read."""
        found = logs_in(path, LogMapping())
        if not (drives := list(filter(is_drive_log, found))):
            yield from self._of_others(path, progress)
        elif others := sorted({*found} - {*drives}):
            names = listed(other.relative_to(path) for other in others)
            self.notes.append(f"Left out {names}: only the drives' logs in {path} are read.")
        for drive, share in zip(drives, parts(progress, [1] * len(drives)), strict=True):
            reading, working = parts(share, [1, 1])
            log = read_log(drive, reading)
            try:
                arm = self.arm or log.arm
                self.recordings.append(checked(on_arm(as_mapped(as_recording(log), self._mapping), arm), arm))
            except InputError as error:  # as a drive that ended before its first tick
                self.notes.append(f"Not simulated: {error}")
            if log.contract.origin.algorithm == EXCITATION:
                self.notes.append(f"{log.path} is an excitation, with no policy's actions to compare with.")
            else:
                yield of_drive(log), working

    def _of_others(self, path: Path, progress: Meter) -> Iterator[tuple[Situations, Meter]]:
        arm = self.arm or self.spec.arm
        for recording, working in metered_recordings(path, self._mapping, progress, work=2, arm=arm):
            self.recordings.append(recording := checked(recording, arm))
            self.notes += recording.notes
            shares = parts(working, [1] * len(recording.episodes))
            yield from zip(of_recording(recording, self.spec, arm, self.notes), shares, strict=False)


def _step(situations: Situations, policy: Policy) -> ControlStep:
    try:
        return ControlStep(policy.contract.arm_section()[0], policy.contract.on_arm(situations.arm))
    except InputError as error:
        raise InputError(f"{situations.path}: {error}") from error


def _simulation(recordings: list[Recording], arm: Arm, notes: list[str], progress: Meter) -> Any:
    if find_spec("mujoco") is None or find_spec("gymnasium") is None:
        notes.append("The commands were not simulated: that takes robopg's sim extra.")
        return None
    from robopg.offline.resimulation import resimulated

    try:
        return resimulated([on_arm(each, arm) for each in recordings], arm, progress) if recordings else None
    except InputError as error:
        notes.append(f"The commands were not simulated: {error}")
        return None
