"""Hostile actions through the envelope, and a hostile policy through driver and emulator. Exits 1 on any violation."""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from benchmarks.audit import audit
from benchmarks.hostile import Hostile, speeds
from robopg import __version__
from robopg.arm import Arm, load_arm
from robopg.control.envelope import Limit
from robopg.control.goals import Goals
from robopg.control.spec import POLICY_RATE
from robopg.control.state import Command
from robopg.control.step import ControlStep
from robopg.control.task import TaskSpec
from robopg.drive import drive
from robopg.drive.sources import ActionSource, Source
from robopg.emulate import Lockstep, judge
from robopg.policy import Contract, Origin
from robopg.simulate.tasks.reach import Reach
from robopg.workflows.trial import UNLIKE_THE_MODEL


def hostile_actions(arm: Arm, actions: int, seed: int = 0, copies: int = 500) -> dict[str, Any]:
    """A new action every bus tick, and every command audited. The arm follows its command, or is stuck a while."""
    step, rng = ControlStep(Reach(arm).sections()[0]), np.random.default_rng(seed)
    measured = Goals(arm, arm.goal_box).sample(copies, rng)[1]
    command, history = Command.at_rest(measured), np.repeat(measured[:, None], 3, axis=1)
    attacker, stuck = Hostile(arm, copies, seed, arm.rate), np.zeros((copies, 1), bool)
    broken, acted, lead = Counter[str](), Counter[str](), arm.column("limits.lead")
    rounds, age = actions // copies, np.zeros(copies)
    for first in range(0, rounds, 20):
        paths = [history]
        for _ in range(min(20, rounds - first)):
            # An arm sticks only at rest: one that stops dead from full speed is behind by the braking distance.
            resting = ~(command.velocity.any(axis=1) | command.acceleration.any(axis=1))[:, None]
            stuck = np.where(stuck, rng.random(stuck.shape) > 0.005, resting & (rng.random(stuck.shape) < 0.05))
            measured = np.where(stuck, measured, command.position)
            path, limits = step.envelope.advance(command, speeds(step, attacker(command.position)), measured, age, 1)
            command = path.end()
            paths.append(path.position)
            broken["lead"] += int((np.abs(command.position - measured) > lead + 1e-9).sum())
            acted.update({str(limit.name).lower(): int((limits & limit.value).any(axis=1).sum()) for limit in Limit})
        positions = np.concatenate(paths, axis=1)
        broken += audit(arm, positions)
        history = positions[:, -3:]
    return {"actions": rounds * copies, "violations": dict(+broken), "limit_acted": dict(+acted)}


def as_source(arm: Arm, actions: ActionSource) -> Source:
    """Any source of actions, under the contract of a reach policy for `arm`."""
    spec = Reach(arm).sections()[0]
    origin = Origin(robopg=__version__, algorithm="scripted", seed=0, steps=0)
    sizes = {"observation_size": spec.observation_size, "action_size": len(arm.joints)}
    return Source(actions, Contract(**sizes, control=spec, task=TaskSpec.on(arm), origin=origin), "")


def hostile_policy(arm: Arm, ticks: int, seed: int = 0) -> dict[str, Any]:
    """In lockstep, on an arm unlike its model. `ticks` counts those in which the policy was in charge."""
    emulator, source = Lockstep(arm, UNLIKE_THE_MODEL, seed), as_source(arm, Hostile(arm, 1, seed, POLICY_RATE))
    each = round(TaskSpec.on(arm).duration * arm.rate)
    summary = drive(arm, emulator.port, policy=source, episodes=-(-ticks // each), clock=emulator.clock)
    violations = judge(emulator.record(), arm).violations
    return {"ticks": summary.episodes * each, "violations": violations, "fault": summary.fault}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the work")
    share = 50 if parser.parse_args().quick else 1
    work = {"hostile actions": (hostile_actions, 10_000_000), "hostile policy": (hostile_policy, 100_000)}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        runs = {
            f"{arm}, {name}": pool.submit(run, load_arm(arm), size // share)
            for name, (run, size) in work.items()
            for arm in ("openarm", "fr3")
        }
    results = {name: run.result() for name, run in runs.items()}
    print(json.dumps(results, indent=2))
    sys.exit(any(result["violations"] for result in results.values()))


if __name__ == "__main__":
    main()
