"""Learning curves side by side, with intervals over seeds."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from scipy.special import stdtrit

from robopg.arrays import Floats
from robopg.report.drawing import BLUE, GREEN, INK, ORANGE, PURPLE, RED, new_figure

Curve = Sequence[Mapping[str, Any]]
"""Validations, each with `steps`, `seconds`, `mean_return` and `success_rate`."""

_COLOURS = BLUE, RED, GREEN, ORANGE, PURPLE, "#56b4e9", INK, "#8c6d31"
_TITLES = {"mean_return": "mean return", "success_rate": "success rate"}


class Series(NamedTuple):
    task: str
    label: str
    curves: Sequence[Curve]
    """One for each seed."""


def mean_and_margin(values: Floats) -> tuple[Floats, Floats | None]:
    """Over the first axis: the mean, and half the width of Student's 95% interval for it, which one seed has not."""
    seeds = len(values)
    margin = stdtrit(seeds - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(seeds) if seeds > 1 else None
    return values.mean(axis=0), margin


def comparison_chart(series: Sequence[Series]) -> Figure:
    """A row for each task and measure, since returns on different tasks have nothing in common."""
    rows = {
        (each.task, key): None
        for each, key in product(series, _TITLES)
        if all(row[key] is not None for curve in each.curves for row in curve)
    }
    looks = cycle(product(("-", "--", ":", "-."), _COLOURS))
    look = {label: next(looks) for label in dict.fromkeys(each.label for each in series)}
    figure = new_figure(0.4 + 3.2 * len(rows))
    for (task, key), pair in zip(rows, figure.subplots(len(rows), 2, squeeze=False, sharey="row"), strict=True):
        for axes, along, name in zip(pair, ("steps", "seconds"), ("environment steps", "wall time, s"), strict=True):
            shown = [each for each in series if each.task == task]
            for each in shown:
                _draw(axes, each, along, key, *look[each.label])
            axes.set(title=f"{task}: {_TITLES[key]}", xlabel=name, xlim=(0, None))
        # With few seeds an interval can be far wider than anything that was seen, and would flatten every curve.
        seen = np.array([row[key] for each in shown for curve in each.curves for row in curve], float)
        spare = 0.08 * (np.nanmax(seen) - np.nanmin(seen)) or 0.5
        pair[0].set_ylim(np.nanmin(seen) - spare, np.nanmax(seen) + spare)
        pair[0].xaxis.set_major_formatter(EngFormatter(sep=""))
        if key == "success_rate":
            pair[0].set_ylim(-0.02, 1.02)
            pair[0].yaxis.set_major_formatter(PercentFormatter(1))
        pair[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    figure.supxlabel("Thick: the mean over seeds. Band: its 95% interval. Thin: each seed.", fontsize=9)
    return figure


def _draw(axes: Axes, series: Series, along: str, key: str, style: str, colour: str) -> None:
    lines = [np.array([(row[along], row[key]) for row in curve], float).T for curve in series.curves]
    for x, y in lines:
        axes.plot(x, y, ".-", color=colour, lw=0.6, markersize=2, alpha=0.45)
    first, last = max(x[0] for x, _ in lines), min(x[-1] for x, _ in lines)
    grid = np.unique(np.concatenate([x[(first <= x) & (x <= last)] for x, _ in lines]))  # where every seed has values
    mean, margin = mean_and_margin(np.array([np.interp(grid, x, y) for x, y in lines]))
    label = f"{series.label} ({len(lines)} seed{'s' * (len(lines) > 1)})"
    axes.plot(grid, mean, color=colour, ls=style, lw=2, marker="o" if len(grid) == 1 else "", label=label)
    if margin is not None:
        axes.fill_between(grid, mean - margin, mean + margin, color=colour, alpha=0.13, lw=0)
