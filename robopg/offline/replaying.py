"""A policy on logged states: a regression check, which says whether it acts as the logged one did, not how well."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from robopg.arrays import Bools, Floats, Integers
from robopg.control.envelope import Envelope
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.logs import Log, log_files, read_log
from robopg.policy import Policy
from robopg.settings import Settings

_BATCH = 2048
_WIDEST_ERROR = 2.0
_SPEED_TOLERANCE = 1e-6


class Replay(Settings):
    decisions: int
    """How many were compared: those with a finite action that came in time."""
    skipped: int
    """Further ones, in which the arm moved faster than this policy's limits allow."""
    max_action_error: float
    rms_action_error: float
    """Over joints and decisions. Actions span −1 to 1, and one that the policy fails to give counts as 2."""
    clipped_fraction: float
    """The share of this policy's joint actions whose speed the envelope had not delivered by the period's end."""
    same_policy: bool
    """Whether this very file drove every log."""


def replay(log: str | Path, policy: str | Path) -> Replay:
    """Run a policy file on the states in a log, or in a folder of logs."""
    network = Policy(policy)
    network.contract.driven_section()
    decisions = answered = clipped = 0
    worst = squares = 0.0
    same_policy = True
    for path in log_files(log):
        recorded = read_log(path)
        same_policy &= recorded.digest == network.digest
        rows = _answered(recorded)
        answered += len(rows)
        for error, short in _compare(recorded, rows, network):
            decisions += len(error)
            worst = max(worst, float(error.max()))
            squares += float(np.square(error).sum())
            clipped += int(short.sum())
    if not answered:
        raise InputError(f"{log} has nothing to replay: the policy answered no request in it.")
    if not decisions:
        raise InputError(f"{log} has nothing to replay: all of its motion is outside this policy's limits.")
    actions = decisions * network.contract.action_size
    return Replay(
        decisions=decisions,
        skipped=answered - decisions,
        max_action_error=worst,
        rms_action_error=(squares / actions) ** 0.5,
        clipped_fraction=clipped / actions,
        same_policy=same_policy,
    )


def _answered(log: Log) -> Integers:
    rows = np.flatnonzero(np.isfinite(log.decisions.action).all(axis=1))
    impossible = rows[~Envelope(log.arm).admits(log.decisions.state.command)[rows]]
    if len(impossible):
        raise InputError(
            f"{log.path}: the command in decision {log.decisions.sequence[impossible[0]]} is outside "
            f"{log.arm.name}'s limits, so no robopg driver sent it."
        )
    return rows


def _compare(log: Log, rows: Integers, policy: Policy) -> Iterator[tuple[Floats, Bools]]:
    """Each action's error, and whether the envelope fell short of it: batches of (decisions, joints)."""
    try:
        step = ControlStep(policy.contract.arm_section()[0], policy.contract.on_arm(log.arm))
    except InputError as error:
        raise InputError(f"{log.path}: {error}") from error
    states = log.decisions.state
    if missing := sorted(step.spec.inputs.keys() - states.inputs.keys()):
        raise InputError(f"The policy needs the inputs {missing}, which {log.path} does not have.")
    rows = rows[step.envelope.admits(states.command)[rows]]
    for first in range(0, len(rows), _BATCH):
        batch = rows[first : first + _BATCH]
        action, path, _ = step.decide(_select(states, batch), policy)
        difference = np.abs(action.astype(np.float64) - log.decisions.action[batch])
        delivered = np.abs(path.end().velocity - step.velocity(action)) <= _SPEED_TOLERANCE
        yield np.where(np.isfinite(difference), difference, _WIDEST_ERROR), ~delivered


def _select(states: ArmState, rows: Integers) -> ArmState:
    return ArmState(
        states.position[rows],
        states.velocity[rows],
        states.age[rows],
        Command(*(part[rows] for part in states.command)),
        {name: Input(value[rows], age[rows]) for name, (value, age) in states.inputs.items()},
    )
