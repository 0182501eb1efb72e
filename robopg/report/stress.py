"""Where a policy breaks."""

from dataclasses import astuple

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullLocator, PercentFormatter

from robopg.report.drawing import BLUE, GREEN, INK, RED, new_figure
from robopg.simulate.dials import FACTOR
from robopg.simulate.stress import FALL, Stress

_TITLES = {"offset": "Encoder offset", "camera.hidden": "Camera hidden"}
_COLUMNS = 4


def stress_chart(stress: Stress) -> Figure:
    rows = -(-len(stress.curves) // _COLUMNS)
    figure = new_figure(0.7 + 2.1 * rows)
    usual = f"{stress.usual.success_rate:.0%} within the arm file's ranges"
    figure.suptitle(f"{stress.task}: {usual}. Each point is {stress.episodes} episodes.", x=0.01, ha="left")
    for index, (name, curve) in enumerate(stress.curves.items()):
        axes, values = figure.add_subplot(rows, _COLUMNS, index + 1), curve.values
        success, stopped, unwatched = zip(*map(astuple, curve.rates), strict=True)
        band = axes.axvspan(*curve.trained, facecolor=(GREEN, 0.15), edgecolor=(GREEN, 0.4), label="training range")
        lines = [
            *axes.plot(values, success, "o-", color=BLUE, markersize=3.5, zorder=3, label="success"),
            *axes.plot(values, unwatched, ":", color=BLUE, label="goal met, if never stopped"),
            *axes.plot(values, stopped, "s-", color=RED, markersize=3, lw=1, label="a driver stops the arm"),
        ]
        points = [point for point in (curve.breaks_below, curve.breaks_above) if point is not None]
        level = [stress.usual.success_rate - FALL] * len(points)
        lines += axes.plot(points, level, "X", color=INK, zorder=4, label=f"breaks: {100 * FALL:.0f} points down")
        title = _TITLES.get(name) or name.replace("_", " ").replace(".", " ").capitalize()
        axes.set(title=f"{title} ({curve.unit})", ylim=(-0.04, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(labelleft=index % _COLUMNS == 0)
        if curve.unit == FACTOR:
            axes.set_xscale("log")
            axes.set_xticks(sorted({*values[:-2:2], 1, values[-1]}))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(FormatStrFormatter("%.3g"))
    figure.legend(handles=[*lines, band], loc="outside lower center", ncols=5)
    return figure
