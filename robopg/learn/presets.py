"""Where a run's settings come from: flags, over a file, over a preset; or a checkpoint."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from robopg.arm import Arm, built_in_arms
from robopg.errors import InputError
from robopg.learn.header import Header
from robopg.learn.run import LINEAGES, Run, algorithms_with
from robopg.settings import merged, read_toml, suggestion
from robopg.simulate.environments import plain_id
from robopg.simulate.task import Task
from robopg.simulate.tasks import arm_for, load_task, name_of, task_of, usual_reward

_DDPG = {"twin_critics": False, "actor_every": 1, "target_noise": 0.0}
"""TD3's three changes, switched off."""
_FREE_ON_RESUME = {"steps", "device", "precision", "learning_rate", "save_every", "validations"}
_STEPS_FOR_AN_EPISODE = 50
"""Of training, at least, for each episode that a preset spends on validation."""


def beside(file: str | Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a file, with the files that they name found from its folder."""
    arm, task, folder, found = values.get("arm"), values.get("task"), Path(file).parent, dict(values)
    if isinstance(arm, str) and arm.lower() not in built_in_arms():
        found["arm"] = str(folder / Path(arm).expanduser())
    if isinstance(task, str) and ".py:" in task:
        found["task"] = str(folder / Path(task).expanduser())
    return found


def given_settings(file: str | Path | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    """What the user set, checked: flags win over the file."""
    values = {}
    if file is not None:
        Run.parse(values := read_toml(Path(file)), file)
        values = beside(file, values)
    flags = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items()}
    own = {"task": flags.pop("task")} if not isinstance(flags.get("task", ""), str) else {}
    given = Run.parse(merged(values, flags), "train").model_dump(exclude_unset=True) | own
    if given.get("env") and (clash := given.keys() & {"arm", "task", "reward", "randomisation"}):
        raise InputError(f"train: env names a Gymnasium task, which takes no {' or '.join(sorted(clash))}.")
    return given


def with_preset(given: Mapping[str, Any]) -> Run:
    """A preset has settings for all, then a table for any name in a lineage, `no_baseline` and `hindsight`."""
    presets = {path.stem: path for path in sorted(Path(str(files("robopg_sim"))).glob("presets/*.toml"))}
    task = load_task(given.get("task", "reach"))
    name = given.get("preset") or ("general" if given.get("env") else task.preset.lower())
    if name not in presets:
        raise InputError(f"train: no preset {name!r}; there are {', '.join(presets)}.{suggestion(name, presets)}")
    algo = given.get("algo", Run.model_fields["algo"].default)
    for setting, value in given.items():
        if algo not in (takers := algorithms_with(setting)) and value != Run.model_fields[setting].default:
            raise InputError(f"train: {algo} has no {setting}. Leave it out, or use --algo {' or '.join(takers)}.")
    values = read_toml(presets[name])
    while base := values.pop("extends", None):
        values = merged(read_toml(presets[base]), values)
    tables = values.pop("algo")
    for table in LINEAGES[algo] + (() if given.get("baseline", True) else ("no_baseline",)):
        values |= tables.get(table, {})
    if not given.get("env"):
        arm = arm_for(given.get("arm", Run.model_fields["arm"].default), task)
        shaped = "on_policy" in LINEAGES[algo] and task.reward is not Task.reward  # those have no hindsight replay
        values |= {"randomisation": arm.randomisation.model_dump(), "reward": "dense" if shaped else usual_reward(task)}
        if given.get("reward", values["reward"]) == "sparse" and algo in algorithms_with("hindsight"):
            values |= tables.get("hindsight", {})
        given = {**given, "task": name_of(task)}
    run = Run.parse(merged(values | (_DDPG if algo == "ddpg" else {}), given) | {"preset": name}, "train")
    if "validations" not in given:  # or a short run would be mostly validation
        most = max(2, run.steps // (_STEPS_FOR_AN_EPISODE * run.validation_episodes))
        run = run.model_copy(update={"validations": min(run.validations, most)})
    if "warmup" not in given or run.on_policy:  # a short run still learns
        return run.model_copy(update={"warmup": min(run.warmup, run.steps // 2)})
    if run.warmup >= run.steps:
        raise InputError(f"train: with warmup {run.warmup} and only {run.steps} steps, nothing would be learnt.")
    return run


def resumed(header: Header, given: Mapping[str, Any]) -> Run:
    run, control = header.run, header.contract.control
    task = task_of(header.contract, given.get("task")) if control or "task" in given else "reach"
    given = {**given, "task": name_of(task)} if "task" in given else given
    arm = arm_for(given["arm"], task) if "arm" in given else None
    if arm and control and not control.arm.part:  # a task that has nothing to do with the part leaves it out
        arm = arm.model_copy(update={"part": None})
    if arm and (control is None or _but_for_ranges(arm) != _but_for_ranges(control.arm)):
        raise InputError(
            f"{given['arm']} is not the arm that this run began with, which its checkpoint keeps. "
            "Leave the arm out to go on with that one."
        )
    asked = Run.parse(merged(run.model_dump(), given), "train")
    asked = asked.model_copy(update={"env": asked.env and plain_id(asked.env), "arm": run.arm})
    for name, value in asked:
        if name not in _FREE_ON_RESUME and value != getattr(run, name):
            raise InputError(f"This run has {name} = {getattr(run, name)}, and cannot go on with {value}.")
    if asked.steps < header.progress.steps:
        raise InputError(f"steps is the total, and this run has done {header.progress.steps} already.")
    return asked


def _but_for_ranges(arm: Arm) -> dict[str, Any]:
    """Those of a built-in arm follow what is learnt of real ones, and a run keeps its own."""
    return arm.touching().model_dump(exclude={"randomisation": True, "joints": {"__all__": {"drivetrain_alternative"}}})
