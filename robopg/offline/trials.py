"""Candidates closed-loop on simulated arms, each arm from every start to its goal."""

import os
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Bools, Floats, Singles
from robopg.control.spec import POLICY_RATE
from robopg.control.task import TaskSpec
from robopg.meter import Meter, unmetered
from robopg.policy import Policy
from robopg.simulate import TaskVectorEnv
from robopg.simulate.traits import Traits

_GOING_ON, _IN_A_ROW = 0.05, 16
"""A logged episode that starts this near the goal before it, m, goes on from it. A candidate then starts where it ended
itself, for up to so many goals in a row: a redundant arm's posture drifts, and under each policy in its own way."""
_LOOK_EVERY = 0.2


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


def all_outcomes(
    files: Sequence[bytes], trials: Trials, cluster: str | None, progress: Meter = unmetered, insecure: bool = False
) -> list[Outcomes]:
    """In the order of the policy files: on this computer's cores, or on the Dask cluster at that address."""
    if cluster is not None:
        from robopg.cluster import connected

        with connected(cluster, insecure=insecure) as client:
            results = []
            for future in client.map(partial(outcomes, trials=trials), files):
                results.append(future.result())
                progress(len(results) / len(files))
            return results
    shares, left = [0.0] * len(files), Event()

    def note(index: int, share: float) -> None:
        if left.is_set():  # as after Ctrl-C, which reaches only the main thread
            raise CancelledError
        shares[index] = share

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        try:
            running = [threads.submit(outcomes, file, trials, partial(note, at)) for at, file in enumerate(files)]
            for job in running:
                while not job.done():
                    wait([job], _LOOK_EVERY)
                    progress(sum(shares) / len(files))
                job.result()
        finally:
            left.set()
            threads.shutdown(cancel_futures=True)
    progress(1)
    return [job.result() for job in running]


def outcomes(policy_file: bytes, trials: Trials, progress: Meter = unmetered) -> Outcomes:
    """The policy is given as its bytes, since a cluster's workers share no disk. All candidates meet the same noise."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "policy.onnx").write_bytes(policy_file)
        policy = Policy(scratch)
    arm, goals, arms = trials.arm, trials.goals, len(trials.traits.lag)
    contract = policy.contract.model_copy(update={"task": TaskSpec.on(arm)})
    firsts = np.arange(0, len(goals), _IN_A_ROW)
    envs = TaskVectorEnv(arms * len(firsts), arm, policy=contract, watched=True)
    traits = Traits(*(np.repeat(part, len(firsts), axis=0) for part in trials.traits))
    goes_on = np.linalg.norm(Kinematics(arm).tool(trials.starts) - np.roll(goals, 1, axis=0), axis=1) < _GOING_ON
    rounds = list[Outcomes]()
    for turn in range(turns := min(_IN_A_ROW, len(goals))):
        progress(turn / turns)
        rows = np.tile(np.minimum(firsts + turn, len(goals) - 1), arms)
        pose = trials.starts[rows]
        if rounds:
            pose = np.where((goes_on[rows] & ~rounds[-1].fault)[:, None], envs.state.command.position, pose)
        options = {"pose": pose, "goal": goals[rows], "traits": traits}
        observation, _ = envs.reset(seed=None if rounds else trials.seed, options=options)
        rounds.append(_episode(envs, policy, observation))
    success, returns, fault = (
        np.stack(part, axis=1).reshape(arms, -1)[:, : len(goals)] for part in zip(*rounds, strict=True)
    )
    # A driver refuses a goal outside the policy's own box.
    return Outcomes(success & policy.contract.driven_section()[1].box.contains(goals), returns, fault)


def _episode(envs: TaskVectorEnv, policy: Policy, observation: Singles) -> Outcomes:
    """With one value for each copy."""
    returns, info = np.zeros(envs.num_envs), dict[str, Bools]()
    while "is_success" not in info:
        observation, reward, _, _, info = envs.step(policy(observation))
        returns += reward * envs.control.spec.period * POLICY_RATE
    return Outcomes(info["is_success"], returns, info["fault"])
