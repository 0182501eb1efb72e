"""The starts and goals in logs, for other policies to try."""

from collections.abc import Sequence

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Floats
from robopg.control.envelope import Envelope
from robopg.control.goals import Goals
from robopg.control.spec import GOAL
from robopg.logs import Recording, Trace
from robopg.offline.situations import latest

_NEW_GOAL = 0.01
"""A goal that jumps further than this within an episode begins another attempt, m."""
_HELD = 0.5
"""It must then stand for this long, s."""


def episodes_of(recordings: Sequence[Recording], arm: Arm, most: int, seed: int) -> tuple[Floats, Floats, bool]:
    """Starts, goals, and whether the goals are logged ones. If not, the starts are logged poses in the goal box."""
    rng, envelope = np.random.default_rng([seed, 1]), Envelope(arm)
    starts, goals = [], []
    for episode in (episode for recording in recordings for episode in recording.episodes if GOAL in episode.inputs):
        times = _attempts(episode)
        starts.append(episode.position.at(times))
        goals.append(latest(episode.inputs[GOAL], times).value)
    if starts and len(
        usable := np.flatnonzero(np.isfinite(np.hstack([np.vstack(starts), np.vstack(goals)])).all(axis=1))
    ):
        chosen = usable[-most:]
        return np.clip(np.vstack(starts)[chosen], envelope.lowest, envelope.highest), np.vstack(goals)[chosen], True
    drawn = Goals(arm, arm.goal_box)
    poses = np.vstack(
        [run.position.at(rng.choice(run.position.time, most)) for each in recordings for run in each.runs]
    )
    poses = np.clip(poses[np.isfinite(poses).all(axis=1)], envelope.lowest, envelope.highest)
    poses = poses[arm.goal_box.contains(Kinematics(arm).tool(poses)) & (envelope.room(poses) >= 0).all(axis=1)]
    return rng.choice(poses, most) if len(poses) else drawn.sample(most, rng)[1], drawn.sample(most, rng)[0], False


def _attempts(episode: Trace) -> Floats:
    """When a goal is set that then stands still. An arm is near a moving one already, so any policy would reach it."""
    goal, first, last = episode.inputs[GOAL], np.nanmin(episode.position.time), np.nanmax(episode.position.time)
    time = np.union1d([first], goal.time[(goal.time > first) & (goal.time <= last)])
    point = latest(goal, time).value
    rows = np.r_[0, 1 + np.flatnonzero(np.linalg.norm(np.diff(point, axis=0), axis=1) > _NEW_GOAL)]
    drift = np.linalg.norm(np.maximum.reduceat(point, rows) - np.minimum.reduceat(point, rows), axis=1)
    held = (np.diff(time[rows], append=last) >= _HELD) | (len(rows) == 1)
    sudden = np.r_[True, True, held[1:]][: len(rows)]  # not the last of a run of jumps
    return time[rows[held & sudden & (drift <= 2 * _NEW_GOAL)]]
