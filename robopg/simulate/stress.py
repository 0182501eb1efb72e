"""Where a policy breaks: one way of differing from the arm file at a time, with the rest drawn as usual."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock
from typing import Any

import numpy as np

from robopg.arm import ArmSource, Randomisation, load_arm
from robopg.meter import Meter, parts, unmetered
from robopg.policy import Policy
from robopg.simulate.dials import Dial, dials_for
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.evaluation import evaluate
from robopg.simulate.tasks import TaskSource

FALL = 0.1
"""A policy has broken once its success rate is more than this under its usual one."""


@dataclass(frozen=True)
class Rates:
    success_rate: float
    """An episode in which the arm was stopped has failed."""
    stopped_rate: float
    """Of episodes in which a driver would have stopped the arm for straying from its command."""
    unwatched_rate: float
    """Of episodes that met the goal, had nothing stopped the arm and no force been too much."""


@dataclass(frozen=True)
class Curve:
    unit: str
    trained: tuple[float, float]
    """The range in the policy's own arm file."""
    values: tuple[float, ...]
    rates: tuple[Rates, ...]
    breaks_below: float | None
    breaks_above: float | None
    """From here to the last value tried, it is broken. Between two values, success is taken to change evenly."""


@dataclass(frozen=True)
class Stress:
    task: str
    episodes: int
    """For each value."""
    usual: Rates
    """With everything drawn from the arm file's ranges."""
    curves: dict[str, Curve]
    """By the setting of `Randomisation`."""


def strained(
    policy: str | Path, cases: Sequence[Randomisation], *, episodes: int, meter: Meter | None = None, **settings: Any
) -> list[Rates]:
    """The policy in each case, on all cores. `settings` are those of `evaluate`."""
    ended, telling = Event(), Lock()

    def run(ranges: Randomisation, tell: Meter) -> Rates:
        verdicts: list[list[bool]] = []

        def witness(envs: TaskVectorEnv, info: dict[str, Any]) -> None:
            if ended.is_set():
                raise CancelledError
            verdicts.extend(np.transpose([info[key] for key in ("is_success", "fault", "met")]) if info else ())
            with telling:
                tell((len(verdicts) + envs.num_envs * (envs.steps / envs.episode_steps % 1)) / episodes)

        evaluate(policy, episodes=episodes, randomisation=ranges, watched=True, witnesses=[witness], **settings)
        return Rates(*np.mean(verdicts[:episodes], axis=0).tolist())

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(min(cores, 8))
    try:
        return list(pool.map(run, cases, parts(meter, [1] * len(cases))))
    finally:  # after Ctrl-C or an error, those under way end at their next step
        ended.set()
        pool.shutdown(cancel_futures=True)


def stress_test(
    policy: str | Path,
    *,
    episodes: int = 100,
    seed: int = 0,
    arm: ArmSource | None = None,
    task: TaskSource | None = None,
    meter: Meter = unmetered,
) -> Stress:
    """The other arguments are those of `evaluate`."""
    contract = Policy(policy).contract
    own = contract.arm_section()[0].arm
    arm = load_arm(arm or own)
    envs = TaskVectorEnv(1, arm, task, policy=contract)
    dials, ranges = [dial.past(own.randomisation) for dial in dials_for(envs)], arm.randomisation
    cases = [ranges, *(dial.set_to(value, ranges) for dial in dials for value in dial.values)]
    rates = iter(strained(policy, cases, episodes=episodes, seed=seed, arm=arm, task=type(envs.rules), meter=meter))
    usual = next(rates)
    curves = {
        dial.setting: _curve(dial, own.randomisation, [next(rates) for _ in dial.values], usual) for dial in dials
    }
    return Stress(envs.task.name, episodes, usual, curves)


def _curve(dial: Dial, trained: Randomisation, rates: Sequence[Rates], usual: Rates) -> Curve:
    points = [
        (value, it.success_rate - usual.success_rate + FALL) for value, it in zip(dial.values, rates, strict=True)
    ]
    below = break_point(points) if dial.values[0] else None  # there is nothing below none
    return Curve(dial.unit, dial.range_in(trained), dial.values, tuple(rates), below, break_point(reversed(points)))


def break_point(points: Iterable[tuple[float, float]]) -> float | None:
    """Values with their margins, from the outermost in: where the margin first comes up to zero, if it starts under."""
    broken: tuple[float, float] | None = None
    for value, margin in points:
        if margin > -1e-9:
            return broken and float(np.interp(0, (broken[1], margin), (broken[0], value)))
        broken = value, margin
    return broken and broken[0]
