"""A sweep's folder. Each run's result is written last, so a stop at any moment leaves only whole runs."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from robopg import __version__
from robopg.errors import InputError, RobopgError
from robopg.files import read_file, write_file
from robopg.policy.runtime import FILE_NAME
from robopg.settings import Settings
from robopg.workflows.sweeping.plan import Plan
from robopg.workflows.sweeping.results import Outcome
from robopg.workflows.sweeping.space import Range, flat

_DESCRIPTION, _RESULT = "sweep.json", "result.json"
Kind = TypeVar("Kind", bound=Settings)


class _Description(Settings):
    format: Literal[1] = 1
    fixed: dict[str, Any]
    """All that the stored runs depend on."""


class Folder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self._path, self._description = path, _Description(fixed=_fixed(plan))
        if (path / _DESCRIPTION).exists():
            before, now = _read(_Description, path / _DESCRIPTION).fixed, self._description.fixed
            if changed := [name for name in before | now if before.get(name) != now.get(name)]:
                raise InputError(
                    f"{path} holds a sweep that differs in {', '.join(changed)}; {_DESCRIPTION} there has what it "
                    "began with. Change that back, or choose another folder."
                )
        elif taken := [*path.glob("trial-*"), *path.glob(FILE_NAME), *path.glob("checkpoint.*")]:
            raise InputError(f"{path} is not a sweep's folder, but holds {taken[0].name}. Choose another folder.")

    def outcome(self, trial: int, seed: int) -> Outcome | None:
        path = self._run(trial, seed) / _RESULT
        return _read(Outcome, path) if path.exists() else None

    def store(self, trial: int, seed: int, outcome: Outcome, files: Mapping[str, bytes]) -> None:
        if not (self._path / _DESCRIPTION).exists():  # not sooner: until there is a run to keep, the plan may change
            _write(self._description, self._path / _DESCRIPTION)
        for name, data in files.items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise RobopgError(f"A worker sent a file for outside its run's folder: {name!r:.80}.")
            write_file(self._run(trial, seed) / name, data)
        _write(outcome, self._run(trial, seed) / _RESULT)

    def promote(self, trial: int, seed: int) -> Path:
        write_file(self._path / FILE_NAME, read_file(self._run(trial, seed) / FILE_NAME, most_bytes=2**31))
        return self._path / FILE_NAME

    def _run(self, trial: int, seed: int) -> Path:
        return self._path / f"trial-{trial:03}" / f"seed-{seed}"


def _fixed(plan: Plan) -> dict[str, Any]:
    """A search's trials depend on its seeds, and a grid's do not. Neither depends on how many trials follow."""
    fixed = {"robopg's version": __version__, "episodes": plan.episodes, **dict(flat(plan.given))}
    fixed |= {f"search.{name}": v.model_dump() if isinstance(v, Range) else v for name, v in plan.search.items()}
    fixed["arm"] = plan.loaded_arm and plan.loaded_arm.model_dump(mode="json")  # what it is, not where it lies
    if isinstance(plan.task, str) and (file := plan.task.rpartition(":")[0].strip()).endswith(".py"):
        fixed["the task's file"] = hashlib.sha256(read_file(Path(file).expanduser(), most_bytes=2**24)).hexdigest()
    return fixed | ({"seeds": list(plan.seeds), "at_once": plan.at_once, "trials": "given"} if plan.trials else {})


def _read(kind: type[Kind], path: Path) -> Kind:
    return kind.parse_json(read_file(path, most_bytes=2**22).decode(errors="replace"), path)


def _write(content: Settings, path: Path) -> None:
    write_file(path, f"{content.model_dump_json(indent=1)}\n".encode())
