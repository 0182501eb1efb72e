"""Many controllers add the torque of gravity by themselves, and leave it out of their logs."""

from dataclasses import replace

import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import Dynamics
from robopg.bus import protocol_of
from robopg.logs import Recording
from robopg.offline.audit.tracks import some
from robopg.offline.clips import Compensated, is_whole

_COMPENSATED = 0.35
"""An arm that sags by under this share of gravity over kp was sent that torque."""
_SAMPLES = 2000


def with_unlogged_gravity(recording: Recording, arm: Arm) -> Recording:
    """With its runs marked, and a note, if it logs no feed-forward and yet hardly sags."""
    runs, dynamics = [run for run in recording.runs if is_whole(run)], Dynamics(arm)
    logged = any(run.feedforward and np.nan_to_num(run.feedforward.value).any() for run in runs)
    if logged or (arm.bus and protocol_of(arm).position_only):
        return recording
    seen = due = 0.0
    for run in runs:
        assert run.command
        time = run.command.time[some(len(run.command.time), _SAMPLES)]
        command = run.command.at(time)
        sag = dynamics.gravity(command) / arm.gains()[0]
        seen, due = seen + np.nansum(sag * (command - run.position.at(time))), due + np.nansum(sag**2)
    if not abs(seen) < _COMPENSATED * due:
        return recording
    note = f"In {recording.path} the arm hardly sags, so its controller is taken to have made up for gravity."
    return replace(recording.changed(lambda run: Compensated(**vars(run))), notes=(*recording.notes, note))
