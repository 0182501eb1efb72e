"""A policy's action in each logged situation, beside the logged one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from robopg.arrays import Floats, Singles
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.meter import Meter
from robopg.offline.situations import Situations
from robopg.policy import Policy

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


def compared(situations: Situations, step: ControlStep, policy: Policy, progress: Meter) -> Iterator[Floats]:
    """The fields of `Decisions`, in batches."""
    spec, seen = step.spec, list[Singles]()
    if missing := sorted(spec.inputs.keys() - situations.states.inputs.keys()):
        raise InputError(f"The policy needs the inputs {missing}, which {situations.path} does not have.")
    for name, size in spec.layout.sizes.items():
        if (logged := situations.states.inputs[name].value.shape[1]) != size:
            raise InputError(f"The policy's {name} has {size} values, and that in {situations.path} has {logged}.")
    if situations.actions is not None and (logged := situations.actions.shape[1]) != spec.action_size:
        raise InputError(f"The policy has {spec.action_size} actions, and that of {situations.path} had {logged}.")

    def network(observations: Singles) -> Singles:
        seen.append(observations)
        return policy(observations)

    rows = np.flatnonzero(step.envelope.admits(situations.states.command))
    terms = np.repeat(np.arange(len(spec.observation)), [term.size for term in spec.observation])
    mean, deviation = (np.nan, np.nan) if (observed := policy.observed) is None else observed
    for first in range(0, len(rows), _BATCH):
        batch = situations.only(rows[first : first + _BATCH])
        action, path, _ = step.decide(batch.states, network)
        errors = np.full(action.shape, np.nan)
        if batch.actions is not None:
            errors = np.nan_to_num(np.abs(action - batch.actions), nan=_WIDEST_ERROR, posinf=_WIDEST_ERROR)
        clipped = ~(np.abs(path.end().velocity - step.velocity(batch.states, action)) <= _SPEED_TOLERANCE)
        scores = np.abs(seen.pop() - mean) / deviation
        errors_part = errors.max(axis=1), np.square(errors).mean(axis=1)
        yield np.array([*errors_part, clipped.mean(axis=1), scores.max(axis=1), terms[scores.argmax(axis=1)]])
        progress((first + _BATCH) / len(rows))
