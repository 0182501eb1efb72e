"""The built-in tasks, and finding a user's own."""

import importlib
import runpy
from pathlib import Path

from robopg.errors import InputError
from robopg.settings import suggestion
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
    where, _, name = source.rpartition(":")
    if not where:
        if (plain := name.strip().lower().replace("_", "-")) not in TASKS:
            raise InputError(
                f"There is no task {name!r}; there are {', '.join(TASKS)}.{suggestion(name, TASKS)} "
                "For your own, give --task FILE.py:CLASS."
            )
        return TASKS[plain]
    if where.endswith(".py") and not Path(where).is_file():
        raise InputError(f"{where}: there is no such file.")
    try:
        names = runpy.run_path(where) if where.endswith(".py") else vars(importlib.import_module(where))
    except Exception as error:  # the user's own code, which may fail in any way
        raise InputError(f"{where} cannot be loaded: {type(error).__name__}: {error}") from error
    if name not in names:
        raise InputError(f"{where} has no {name!r}.{suggestion(name, names)}")
    return _checked(names[name], source)


def name_of(source: TaskSource) -> str:
    """As our files hold it. They never say where code is, since reading them must run none."""
    if not isinstance(source, str):
        return source.__dict__.get("name") or source.__name__
    return name_of(load_task(source))


def _checked(found: object, source: object) -> type[Task]:
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise InputError(f"{source} is not a subclass of robopg.simulate.Task.")
    if TASKS.get(name_of(found), found) is not found:
        raise InputError(f"{source} has the name of a built-in task. Give it another.")
    return found
