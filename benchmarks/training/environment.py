"""Steps a second of 64 copies of the arm environment, beside Gymnasium's vector environments and bare physics."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

import mujoco
import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from mujoco.batch import Batch

from benchmarks.results import Row, interleaved, main
from benchmarks.sized_arms import sized_arm
from robopg.arm import Arm, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Singles
from robopg.simulate import TaskEnv, TaskVectorEnv
from robopg.simulate.environments import Environments
from robopg.simulate.model import build_model

COPIES = 64
_EPISODE = 151
"""Calls to `step`: 150, and the one that resets."""

Actor = Callable[[int, Singles], Singles]
Timed = Callable[[], float]


def _actor(joints: int, seeking: bool) -> Actor:
    """Random actions; or those of a policy in training, which follows `joint_direction` to the goal and explores."""
    noise = np.random.default_rng(0).uniform(-1, 1, (_EPISODE, COPIES, joints)).astype(np.float32)
    if seeking:
        return lambda step, observation: 2 * observation[:, -joints:] + 0.5 * noise[step]
    return lambda step, _: noise[step]


def _episode(envs: Environments, act: Actor) -> float:
    observation, _ = envs.reset(seed=0)
    start = time.perf_counter()
    for step in range(_EPISODE):
        observation = envs.step(act(step, observation))[0]
    return COPIES * (_EPISODE - 1) / (time.perf_counter() - start)


def _bare(arm: Arm, act: Actor, threads: int) -> Timed:
    """Physics alone, with no randomisation, resets or records, and with MuJoCo's profiler off, as ours has it.

    It makes the same motions, since its cost depends on them.
    """
    envs, (kp, kd), controls = TaskVectorEnv(COPIES, arm), map(arm.column, ("kp", "kd")), []
    observation, _ = envs.reset(seed=0)
    start, dynamics = envs.position, Dynamics(arm)
    for step in range(_EPISODE - 1):
        observation, command = envs.step(act(step, observation))[0], envs.state.command
        controls.append(kp * command.position + kd * command.velocity + dynamics.torque(*command))
    batch, substeps = Batch(build_model(arm, arm.tick), COPIES, threads), envs.control.spec.timing.period

    def run() -> float:
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        batch.bind("qpos")[:], ctrl, began = start, batch.bind("ctrl"), time.perf_counter()
        for control in controls:
            ctrl[:] = control
            batch.step(nstep=substeps)
        return COPIES * len(controls) / (time.perf_counter() - began)

    return run


def _rates(entrants: dict[str, Timed], runs: int) -> dict[str, list[float]]:
    rates = defaultdict(list)
    for name in interleaved(list(entrants), runs):
        rates[name].append(entrants[name]())
    return rates


def _beside_physics(arm: Arm, seeking: bool, threads: int, target: float | None, runs: int) -> Row:
    act = _actor(len(arm.joints), seeking)
    ours = partial(_episode, TaskVectorEnv(COPIES, arm, threads=threads), act)
    rates = _rates({"ours": ours, "bare": _bare(arm, act, threads)}, runs)
    return Row(rates["ours"], rates["bare"], "bare mujoco.batch", "steps/s", target, lower_is_better=False)


def _beside_gymnasium(arm: Arm, runs: int) -> Row:
    """`AsyncVectorEnv` may use every core. Ours has one thread."""
    act, copies = _actor(len(arm.joints), False), [partial(TaskEnv, arm)] * COPIES
    with ExitStack() as stack:
        peers = {kind.__name__: stack.enter_context(closing(kind(copies))) for kind in (AsyncVectorEnv, SyncVectorEnv)}
        entrants = {"ours": TaskVectorEnv(COPIES, arm), **peers}
        rates = _rates({name: partial(_episode, envs, act) for name, envs in entrants.items()}, runs)
    faster = max(peers, key=lambda name: median(rates[name]))
    return Row(rates["ours"], rates[faster], faster, "steps/s", 4, lower_is_better=False)


def rows(quick: bool) -> dict[str, Row]:
    runs, found = 1 if quick else 5, {}
    for arm in map(load_arm, ("openarm", "fr3")):
        name = f"{arm.name} environment"
        found[f"{name}, beside Gymnasium"] = _beside_gymnasium(arm, runs)
        found[f"{name}, random actions"] = _beside_physics(arm, False, 1, 0.6, runs)
        found[f"{name}, reaching"] = _beside_physics(arm, True, 1, 0.6, runs)
        found[f"{name}, random actions, 2 threads"] = _beside_physics(arm, False, 2, None, runs)
    for joints in (6, 14):
        found[f"{joints}-joint environment, random actions"] = _beside_physics(sized_arm(joints), False, 1, None, runs)
    return found


if __name__ == "__main__":
    main(rows, __doc__)
