"""The built-in tasks, and finding a user's own."""

import importlib
import runpy
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from robopg.arm import Arm, ArmSource, built_in_arms, load_arm
from robopg.errors import InputError
from robopg.files import read_file
from robopg.policy import Contract
from robopg.settings import suggestion
from robopg.simulate.mistakes import check_class
from robopg.simulate.own_code import blamed
from robopg.simulate.task import Task
from robopg.simulate.tasks.pick import Pick
from robopg.simulate.tasks.push import Push
from robopg.simulate.tasks.reach import Pose, Reach, ReachAnywhere, Track

TASKS: dict[str, type[Task]] = {task.name: task for task in (Reach, ReachAnywhere, Pose, Track, Push, Pick)}

TaskSource = str | type[Task]
"""A built-in name, `FILE.py:CLASS`, `MODULE:CLASS`, or the class itself."""


def load_task(source: TaskSource) -> type[Task]:
    if not isinstance(source, str):
        return _checked(source, source)
    where, _, name = (part.strip() for part in source.rpartition(":"))
    if not where:
        if (plain := name.lower().replace("_", "-")) not in TASKS:
            own = f"{name}:CLASS" if name.endswith(".py") else "FILE.py:CLASS"
            raise InputError(
                f"There is no task {name!r}; there are {', '.join(TASKS)}.{suggestion(name, TASKS)} "
                f"For your own, give --task {own}."
            )
        return TASKS[plain]
    if name not in (names := _names_in(where)):
        raise InputError(f"{where} has no {name!r}.{suggestion(name, names)}")
    return _checked(names[name], source)


def name_of(source: TaskSource) -> str:
    """As our files hold it. They never say where code is, since reading them must run none."""
    return load_task(source).title()


def task_of(policy: Contract, given: TaskSource | None) -> type[Task]:
    name = policy.arm_section()[1].name
    if given is None and name not in TASKS:
        raise InputError(f"The task {name} is your own, and our files name no code to run: give --task FILE.py:{name}.")
    if (task := load_task(given or name)).title() != name:
        raise InputError(f"This policy's task is {name}, not {task.title()}.")
    return task


def arm_for(arm: ArmSource, task: TaskSource) -> Arm:
    """For work at a table, a built-in arm stands at its built-in one."""
    furnished = isinstance(arm, str) and load_task(task).touches and f"{arm.lower()}-table" in built_in_arms()
    return load_arm(f"{arm}-table" if furnished else arm)


def usual_reward(task: type[Task]) -> str:
    """Push learns best from none of its own. One that a user wrote is there to be used."""
    return "sparse" if task.reward is Push.reward else "dense"


def _names_in(where: str) -> dict[str, Any]:
    if where.endswith(".py"):
        path = Path(where).expanduser()
        return _run(path.resolve(), read_file(path, most_bytes=2**24))
    try:
        with blamed(f"importing {where}"):
            return vars(importlib.import_module(where))
    except InputError as error:
        if where not in sys.modules and Path(f"{where}.py").is_file() and isinstance(error.__cause__, ImportError):
            raise InputError(f"{error}. For the file, give {where}.py before the colon.") from error
        raise


@lru_cache(maxsize=16)
def _run(path: Path, text: bytes) -> dict[str, Any]:
    """Once for each `text`. It may import its neighbours, but they hide no library from us."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    with blamed(f"loading {path.name}"):
        return runpy.run_path(str(path))


def _checked(found: object, source: object) -> type[Task]:
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise InputError(f"{source} is not a subclass of robopg.simulate.Task.")
    if found not in TASKS.values():
        check_class(found)
        if found.title() in TASKS:
            raise InputError(f"{source} has the name of a built-in task. Give it another.")
    return found
