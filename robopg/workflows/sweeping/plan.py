"""A sweep's file: a run's settings, and a few more."""

import pickle
import random
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import cloudpickle
from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.learn import Run
from robopg.learn.header import Header
from robopg.learn.presets import beside, given_settings, with_preset
from robopg.settings import merged, read_toml
from robopg.simulate.task import Task
from robopg.simulate.tasks import TASKS, arm_for, load_task
from robopg.workflows.sweeping.space import Range, Space, combinations, flat, nested, read_space

_MOST_TRIALS, _MOST_SEEDS = 1000, 100
_DRAWS = 64


class Plan(Run):
    task: Any = "reach"
    """As `train` takes it. Dumps have its name."""
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**62, strict=True)], ...] = Field(default=3, validate_default=True)
    """Each trial is trained with them all. A number counts up from `seed`."""
    search: Space = Field(default_factory=dict)
    trials: Annotated[int, Field(ge=1, le=_MOST_TRIALS)] = 0
    """How many Optuna is to suggest. Without it, each combination of the lists is a trial."""
    at_once: Annotated[int, Field(ge=1, le=_MOST_TRIALS)] = 8
    """Of Optuna's trials. A trial is suggested from the results of those that lie at least this far before it."""
    episodes: Annotated[int, Field(ge=1, le=10_000)] = 200
    """Each policy is scored on them, and the best on as many others."""

    @field_validator("task")
    @classmethod
    def _found(cls, task: Any) -> Any:
        load_task(task)
        return task

    @field_serializer("task")
    def _named(self, _: Any) -> str:
        return self.loaded_task.title()

    @field_validator("seeds", mode="before")
    @classmethod
    def _counted(cls, seeds: Any, info: ValidationInfo) -> Any:
        first = info.data.get("seed", 0)
        seeds = int(seeds) if isinstance(seeds, str) and seeds.isdecimal() else seeds  # as other numbers may be quoted
        listed = range(first, first + min(seeds, _MOST_SEEDS + 1)) if type(seeds) is int else seeds
        if not isinstance(listed, list | tuple | range) or not 1 <= len(listed) <= _MOST_SEEDS:
            raise ValueError(f"needs a whole number from 1 to {_MOST_SEEDS}, or a list of so many seeds.")
        return listed

    @field_validator("search", mode="plain")
    @classmethod
    def _read(cls, table: Any) -> Space:
        if not isinstance(table, Mapping):
            raise ValueError("needs a table, [search].")
        try:
            return read_space(table)
        except InputError as error:
            raise ValueError(str(error).removeprefix(": ")) from error

    @model_validator(mode="after")
    def _is_one_sweep(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds lists a seed twice.")
        if "seed" in self.model_fields_set and self.seed != self.seeds[0]:
            raise ValueError("seed is where a number of seeds starts. With a list of seeds, leave it out.")
        if both := self.search.keys() & dict(flat(self.given)):
            raise ValueError(f"{min(both)} is both set and searched. Leave one out.")
        count, ranges = combinations(self.search), [name for name, v in self.search.items() if isinstance(v, Range)]
        if not self.trials and (ranges or count > _MOST_TRIALS):
            cause = f"{ranges[0]} is a range" if ranges else f"[search] has over {_MOST_TRIALS:,} combinations"
            raise ValueError(f"{cause}, so say how many to try: trials = N, above [search].")
        if self.trials > count:
            raise ValueError(
                f"trials is {self.trials}, but [search] allows only {count:g}. "
                "A list gives choices, and { low = ..., high = ... } a range. To repeat a run, give seeds."
            )
        return self

    @cached_property
    def given(self) -> dict[str, Any]:
        """What the user set for every run."""
        return self.model_dump(mode="json", include=set(Run.model_fields) - {"seed"}, exclude_unset=True)

    @cached_property
    def loaded_task(self) -> type[Task]:
        """As it was at the start, whatever becomes of its file."""
        return load_task(self.task)

    @cached_property
    def loaded_arm(self) -> Arm | None:
        return None if self.env else arm_for(self.arm, self.loaded_task)

    @cached_property
    def own_task(self) -> bytes | None:
        """Pickled, so that workers need no copy of its file."""
        if (task := self.loaded_task) in TASKS.values():
            return None
        try:
            return cloudpickle.dumps(task)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{task.title()} cannot be sent to workers: {error}. Give it as MODULE:CLASS.") from error

    @property
    def count(self) -> int:
        return self.trials or int(combinations(self.search))

    def for_run(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return merged(self.given, nested(settings))

    def objection(self, settings: Mapping[str, Any]) -> str | None:
        """Why `train` would refuse a trial with these settings, if it would."""
        task = {"task": self.loaded_task} if "task" in self.given else {}
        try:
            Header.new(with_preset(given_settings(None, self.for_run(settings) | task)), self.loaded_task)
        except InputError as error:
            return str(error).removeprefix("train: ")
        return None


def read_plan(file: str | Path | None, flags: Mapping[str, Any]) -> Plan:
    values, source = {} if file is None else beside(file, read_toml(Path(file))), file or "sweep"
    flags = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items()}
    values = merged(values, flags)
    if isinstance(table := values.get("search"), Mapping) and (own := table.keys() & _own_names()):
        raise InputError(f"{source}: {min(own)} belongs above [search].")
    plan = Plan.parse(values, source)
    if objection := _objection_to_all(plan):
        raise InputError(f"{source}: {objection}")
    return plan


def _own_names() -> set[str]:
    return Plan.model_fields.keys() - Run.model_fields.keys()


def _objection_to_all(plan: Plan) -> str | None:
    """Some combinations may be impossible, but a choice that is possible in none is a mistake."""
    ends = {name: [v.low, v.high] if isinstance(v, Range) else v for name, v in plan.search.items()}
    wanted = [{name: choice} for name, v in plan.search.items() if isinstance(v, list) for choice in v]
    rng, possible = random.Random(0), list[dict[str, Any]]()
    for fixed in [{}, *wanted]:
        if any(settings | fixed == settings for settings in possible):
            continue
        drawn = ({name: rng.choice(values) for name, values in ends.items()} | fixed for _ in range(_DRAWS))
        for settings in {repr(settings): settings for settings in drawn}.values():
            if not (objection := plan.objection(settings)):
                possible.append(settings)
                break
        else:
            return objection
    return None
