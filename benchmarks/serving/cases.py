"""The policies that are served, each with a run of questions and their right answers."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomlkit

from benchmarks.sized_arms import sized_arm
from robopg.control.spec import GOAL
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep, Decision
from robopg.policy import Policy

DEFAULT = "default"
UNTRAINED = {"steps": 640, "warmup": 320, "validations": 1, "validation_episodes": 2}
"""Such a policy runs into limits, where the envelope has more to do than for one that has learnt."""
Settings = dict[str, dict[str, Any]]
"""By a case's name, those of its settings for `train` that are not the defaults."""

_GOALS, _SECONDS_EACH = 4, 1.5
_TRAIN = """
import json, sys
from robopg.learn import train
for out, settings in json.loads(sys.argv[1]).items():
    train(out=out, **settings)
"""


class Case(NamedTuple):
    policy: Policy
    states: list[ArmState]
    decisions: list[Decision]


def sizes(folder: Path) -> Settings:
    """The default policy; and untrained, one of that size and others on each side of it."""
    settings: Settings = {DEFAULT: {}, "untrained": UNTRAINED}
    for units in (64, 512):
        settings[f"untrained, {units} units"] = UNTRAINED | {"hidden": [units, units]}
    for joints in (6, 14):
        file = folder / f"{joints}.toml"
        file.write_text(tomlkit.dumps(sized_arm(joints).model_dump(mode="json", exclude_none=True)))
        settings[f"untrained, {joints} joints"] = UNTRAINED | {"arm": str(file)}
    return settings


def trained(folder: Path, settings: Settings) -> dict[str, Case]:
    """torch stays out of this process."""
    runs = {str(folder / f"run{index}"): each for index, each in enumerate(settings.values())}
    subprocess.run([sys.executable, "-c", _TRAIN, json.dumps(runs)], check=True, stdout=sys.stderr)
    return {name: reaching(Policy(run)) for name, run in zip(settings, runs, strict=True)}


def reaching(policy: Policy) -> Case:
    """Goal after goal, on an arm that follows its commands exactly."""
    spec, task = policy.contract.arm_section()
    step, command = ControlStep(spec), Command.at_rest(spec.arm.column("home")[None])
    states, decisions = [], []
    for goal in np.random.default_rng(0).uniform(task.box.low, task.box.high, (_GOALS, 1, 3)):
        inputs = {GOAL: Input(goal, np.zeros(1))}
        for _ in range(round(_SECONDS_EACH / spec.period)):
            states.append(ArmState(command.position, command.velocity, np.array([spec.arm.tick]), command, inputs))
            decisions.append(step.decide(states[-1], policy))
            command = decisions[-1].path.end()
    return Case(policy, states, decisions)
