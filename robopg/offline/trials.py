"""Candidates closed-loop on simulated arms, each arm from every start to its goal."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Bools, Floats, Singles
from robopg.control.envelope import Envelope
from robopg.control.goals import Goals
from robopg.control.spec import GOAL, POLICY_RATE
from robopg.control.straying import PERSISTENCE, Straying
from robopg.control.task import TaskSpec
from robopg.logs import Recording, Trace
from robopg.offline.situations import latest
from robopg.policy import Policy
from robopg.simulate import TaskVectorEnv
from robopg.simulate.traits import Traits

_NEW_GOAL = 0.01
"""A goal that jumps further than this within an episode begins another attempt, m."""
_HELD = 0.5
"""It must then stand for this long, s."""
_GOING_ON, _IN_A_ROW = 0.05, 16
"""A logged episode that starts this near the goal before it, m, goes on from it. A candidate then starts where it ended
itself, for up to so many goals in a row: a redundant arm's posture drifts, and under each policy in its own way."""


class Trials(NamedTuple):
    arm: Arm
    """The driver's: its limits, and the feed-forward that it sends."""
    traits: Traits
    """A row for each simulated arm."""
    starts: Floats
    goals: Floats
    seed: int


class Outcomes(NamedTuple):
    """Each is (arms, goals)."""

    success: Bools
    returns: Floats
    fault: Bools
    """Whether a driver would have stopped the arm for straying from its command."""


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


def all_outcomes(files: Sequence[bytes], trials: Trials, cluster: str | None) -> Iterator[Outcomes]:
    """In the order of the policy files: on this computer's cores, or on the Dask cluster at that address."""
    job = partial(outcomes, trials=trials)
    if cluster is None:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            yield from threads.map(job, files)
        return
    from robopg.cluster import connected

    with connected(cluster) as client:
        yield from (future.result() for future in client.map(job, files))


def outcomes(policy_file: bytes, trials: Trials) -> Outcomes:
    """The policy is given as its bytes, since a cluster's workers share no disk. All candidates meet the same noise."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "policy.onnx").write_bytes(policy_file)
        policy = Policy(scratch)
    arm, goals, arms = trials.arm, trials.goals, len(trials.traits.lag)
    contract = policy.contract.model_copy(update={"task": TaskSpec.on(arm)})
    firsts = np.arange(0, len(goals), _IN_A_ROW)
    envs = TaskVectorEnv(arms * len(firsts), arm, policy=contract)
    traits = Traits(*(np.repeat(part, len(firsts), axis=0) for part in trials.traits))
    goes_on = np.linalg.norm(Kinematics(arm).tool(trials.starts) - np.roll(goals, 1, axis=0), axis=1) < _GOING_ON
    in_force, rounds = contract.on_arm(arm), list[Outcomes]()
    for turn in range(min(_IN_A_ROW, len(goals))):
        rows = np.tile(np.minimum(firsts + turn, len(goals) - 1), arms)
        pose = trials.starts[rows]
        if rounds:
            pose = np.where((goes_on[rows] & ~rounds[-1].fault)[:, None], envs.state.command.position, pose)
        options = {"pose": pose, "goal": goals[rows], "traits": traits}
        observation, _ = envs.reset(seed=None if rounds else trials.seed, options=options)
        rounds.append(_episode(envs, policy, observation, Straying(in_force, envs.control.spec.period)))
    success, returns, fault = (
        np.stack(part, axis=1).reshape(arms, -1)[:, : len(goals)] for part in zip(*rounds, strict=True)
    )
    # A driver refuses a goal outside the policy's own box.
    return Outcomes(success & policy.contract.driven_section()[1].box.contains(goals), returns, fault)


def _episode(envs: TaskVectorEnv, policy: Policy, observation: Singles, straying: Straying) -> Outcomes:
    """With one value for each copy."""
    spec, info = envs.control.spec, dict[str, Bools]()
    returns, astray, fault = np.zeros(envs.num_envs), np.zeros(envs.num_envs), np.zeros(envs.num_envs, bool)
    while "is_success" not in info:
        observation, reward, _, _, info = envs.step(policy(observation))
        returns += reward * spec.period * POLICY_RATE
        command = envs.state.command
        measured = envs.position - spec.arm.tick * envs.velocity  # a driver hears where the arm was as it was sent that
        strays = (straying.excess(measured - command.position, command.velocity, spec.arm.tick) > 0).any(axis=1)
        astray = (astray + spec.period) * strays
        fault |= astray >= PERSISTENCE
    return Outcomes(info["is_success"] & ~fault, returns, fault)
