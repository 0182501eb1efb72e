"""Putting the page together."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from robopg.errors import InputError
from robopg.logs import Log
from robopg.report.drawing import picture
from robopg.report.html import write_html
from robopg.report.learning import learning_chart
from robopg.report.limits import SHAPING, held, limit_chart, limit_counts
from robopg.report.motion import error_chart, path_chart, traces
from robopg.report.timing import timing_chart, timing_figures


def write_report(
    path: str | Path,
    *,
    log: Log,
    curve: Sequence[Mapping[str, float]],
    summary: Mapping[str, str],
    reached: Sequence[bool] | None = None,
) -> None:
    """Write one HTML file that needs no network and runs no script.

    `summary` is the headline figures, label to text. Each row of `curve` is a validation run, with `steps`, `seconds`,
    `mean_return` and `success_rate`. `reached` is the emulator's verdict on each of the log's episodes; without it, the
    page shows the driver's.
    """
    if reached is not None and len(reached) != len(log.episodes):
        raise InputError(f"{log.path} has {len(log.episodes)} episodes, but there are verdicts on {len(reached)}.")
    verdicts = [episode.outcome == "reached" for episode in log.episodes] if reached is None else reached
    spec, task = log.contract.arm_section()
    shown, ticks = traces(log, verdicts), len(log.ticks.time)
    write_html(
        path,
        "page.html",
        title=f"{log.arm.name}: {task.name}",
        log=log,
        spec=spec,
        task=task,
        summary=summary,
        curve=curve,
        episodes=list(zip(log.episodes, verdicts, strict=True)),
        by_emulator=reached is not None,
        drawn=len(shown),
        ticks=ticks,
        held=int(held(log).sum()),
        shaping=SHAPING,
        limit_counts=limit_counts(log),
        timing=timing_figures(log),
        learning_chart=picture(learning_chart, curve, log.contract.origin.steps) if curve else None,
        path_chart=picture(path_chart, shown, task) if shown else None,
        error_chart=picture(error_chart, shown, task) if shown else None,
        limit_chart=picture(limit_chart, log) if ticks else None,
        timing_chart=picture(timing_chart, log) if ticks else None,
    )
