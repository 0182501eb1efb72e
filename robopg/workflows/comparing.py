"""Training runs side by side. Those that differ only in their seed form a group."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robopg.errors import InputError

if TYPE_CHECKING:
    from robopg.learn.header import Header

_MOST_RUNS = 1000


@dataclass(frozen=True)
class Group:
    """Figures are means over its seeds, at the last step that all of them have validated."""

    task: str
    label: str
    runs: tuple[Path, ...]
    steps: float
    seconds: float
    mean_return: float
    margin: float | None
    """Half the width of the 95% interval for `mean_return`. None with one seed."""
    success_rate: float | None


@dataclass(frozen=True)
class Comparison:
    plot: Path
    groups: tuple[Group, ...]
    """By task, and then the best first."""


class _Alike(NamedTuple):
    task: str
    settings: dict[str, Any]
    runs: dict[Path, "Header"]


def compare(runs: Iterable[str | Path] | str | Path, out: str | Path = "compare.png") -> Comparison:
    """Plot the validation curves of `runs`, each a run's folder or a folder of them, to a PNG, SVG or PDF file."""
    from robopg.report.comparison import Series, comparison_chart, mean_and_margin  # a trial needs no matplotlib
    from robopg.report.drawing import write_picture

    alike, groups, series = _grouped(_headers([runs] if isinstance(runs, str | Path) else runs)), [], []
    for each in alike:
        label, curves = _label(each, alike), [header.progress.curve for header in each.runs.values()]
        tables = [np.array([(v.steps, v.seconds, v.mean_return, v.success_rate) for v in c], float).T for c in curves]
        shared = min(table[0, -1] for table in tables)
        mean, margins = mean_and_margin(np.array([[np.interp(shared, t[0], row) for row in t] for t in tables]))
        steps, seconds, returned, success = mean.tolist()
        margin, success = None if margins is None else float(margins[2]), None if np.isnan(success) else success
        groups.append(Group(each.task, label, tuple(each.runs), steps, seconds, returned, margin, success))
        series.append(Series(each.task, label, [[row.model_dump() for row in curve] for curve in curves]))
    write_picture(Path(out), comparison_chart, series)
    return Comparison(Path(out), tuple(sorted(groups, key=lambda group: (group.task, -group.mean_return))))


def _headers(given: Iterable[str | Path]) -> Iterator[tuple[Path, "Header"]]:
    from robopg.learn import checkpoint

    files: dict[Path, Path] = {}
    for path in map(Path, given):
        if path.is_file() and path.suffix != Path(checkpoint.FILE_NAME).suffix:
            continue  # as `runs/*` brings along
        inside = (sorted(path.glob("*/" * depth + checkpoint.FILE_NAME)) for depth in range(4))
        found = [file for some in inside for file in some] or [path]
        files |= {file.resolve(): file for file in found}
    if not 1 <= len(files) <= _MOST_RUNS:
        raise InputError(f"compare takes 1 to {_MOST_RUNS:,} runs' folders, and was given {len(files):,}.")
    for file in files.values():
        header, _ = checkpoint.load(file)
        if not header.progress.curve:
            raise InputError(f"{file.parent} has not been validated yet. Leave it out, or go on with train --resume.")
        yield file.parent, header


def _grouped(headers: Iterable[tuple[Path, "Header"]]) -> list[_Alike]:
    groups: list[_Alike] = []
    for folder, header in headers:
        run, control = header.run, header.contract.control
        task = f"{control.arm.name} {run.task}" if control else str(run.env)
        task += ", sparse reward" * (run.reward == "sparse")  # its returns are on another scale
        settings = run.model_dump(exclude={"seed", "save_every"})
        settings |= {f"randomisation.{name}": value for name, value in settings.pop("randomisation").items()}
        settings["arm"] = control and control.arm  # what it was, not where it lay
        settings["unfinished"] = header.progress.steps < run.steps  # or it would cut its group's curve short
        group = next((group for group in groups if group.settings == settings), None)
        if group is None:
            groups.append(group := _Alike(task, settings, {}))
        for other, known in group.runs.items():
            if known.run.seed == run.seed:
                raise InputError(f"{other} and {folder} have the same settings and seed, so are one sample. Give one.")
        group.runs[folder] = header
    return groups


def _label(group: _Alike, groups: Sequence[_Alike]) -> str:
    """The algorithm, and what sets the group apart from others of it. A preset stands for all that it changes."""
    own, words = group.settings, [group.settings["algo"], *["unfinished"] * group.settings["unfinished"]]
    rivals = [other.settings for other in groups if (other.task, other.settings["algo"]) == (group.task, own["algo"])]
    if any(other["preset"] != own["preset"] for other in rivals):
        words.append(f"preset={own['preset']}")
    for name, value in own.items():
        if name != "unfinished" and any(other[name] != value for other in rivals if other["preset"] == own["preset"]):
            words.append(f"arm of {next(iter(group.runs))}" if name == "arm" else f"{name}={value}")
    return ", ".join(words)
