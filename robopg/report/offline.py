"""The pages of `inspect`, `replay`, `fit` and `rank`."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from robopg import offline
from robopg.offline import Inspection, Replay
from robopg.offline.decisions import UNFAMILIAR, Decisions
from robopg.report.drawing import BLUE, MUTED, RED, new_figure, picture
from robopg.report.html import Section, write_sections
from robopg.report.inspection import write_inspection
from robopg.report.simulation import degrees, fit_sections, resimulation_sections

if TYPE_CHECKING:
    from robopg.offline import Fit, Ranking, Resimulation

_MOST_POINTS, _MOST_DRAWN = 1500, 60


def write_result(path: str | Path, result: "Inspection | Replay | Resimulation | Fit | Ranking") -> None:
    """Write what one of `robopg.offline`'s functions returned as one HTML file."""
    if isinstance(result, Inspection):
        write_inspection(path, result)
    elif isinstance(result, Replay):
        _write_replay(path, result)
    elif isinstance(result, offline.Resimulation):
        write_sections(
            path, "Replay", {"Simulator's error": degrees(result.rms)}, result.notes, resimulation_sections(result)
        )
    elif isinstance(result, offline.Fit):
        write_sections(
            path, f"Fit: {result.details.arm.name}", _fit_figures(result), result.notes, fit_sections(result)
        )
    else:
        _write_ranking(path, result)


def _fit_figures(fit: "Fit") -> dict[str, str]:
    errors = (
        (fit.heldout_rms_before, *fit.heldout_interval_before),
        (fit.heldout_rms_after, *fit.heldout_interval_after),
    )
    before, after = ("{} ({} to {})".format(*map(degrees, each)) for each in errors)
    return {"Held-out error, as declared": before, "Held-out error, as fitted": after}


def _write_replay(path: str | Path, result: Replay) -> None:
    figures = {
        "Decisions": f"{result.decisions:,}",
        "RMS action error": "no actions" if result.rms_action_error is None else f"{result.rms_action_error:.2g}",
        "Cut back by the envelope": f"{result.clipped_fraction:.1%}",
        "Unlike training": "not known" if result.unfamiliar_fraction is None else f"{result.unfamiliar_fraction:.1%}",
    }
    text = "A better policy also acts differently, so the action error does not rank policies."
    text += f" What is unlike training is most often {result.unfamiliar_term}." if result.unfamiliar_term else ""
    sections = [Section("The policy on logged states", text, picture(_decision_chart, result.each))]
    simulation = result.simulation
    notes = dict.fromkeys(result.notes + (simulation.notes if simulation else ()))
    write_sections(
        path, "Replay", figures, list(notes), sections + (resimulation_sections(simulation) if simulation else [])
    )


def _decision_chart(each: Decisions) -> Figure:
    figure, starts = new_figure(4.6), np.arange(0, len(each.clipped), len(each.clipped) // _MOST_POINTS + 1)
    lines = {
        "Largest action error": np.fmax.reduceat(each.largest_error, starts),
        "Share of the joints that the envelope cut back": np.add.reduceat(each.clipped, starts)
        / np.diff(starts, append=len(each.clipped)),
        "Furthest value from training, in standard deviations": np.fmax.reduceat(each.deviation, starts),
    }
    for axes, (title, values) in zip(figure.subplots(3, sharex=True), lines.items(), strict=True):
        axes.plot(starts, values, color=BLUE, lw=0.8)
        axes.set(title=title + ("" if np.isfinite(values).any() else ": not known"), ylim=(0, None))
    axes.axhline(UNFAMILIAR, color=RED, ls="--", lw=1)
    axes.set(xlabel="decision", ylim=(0, max(axes.get_ylim()[1], 1.1 * UNFAMILIAR)))
    return figure


def _write_ranking(path: str | Path, result: "Ranking") -> None:
    rows = [
        {
            "Policy": each.policy,
            "Success": "{:.0%} ({:.0%} to {:.0%})".format(each.success_rate, *each.success_interval),
            "Return": "{:.1f} ({:.1f} to {:.1f})".format(each.mean_return, *each.return_interval),
            "Stopped by the driver": f"{each.fault_rate:.0%}",
            "May be the best": "yes" if each.may_be_best else "no",
            **({} if each.passes is None else {f"Surely over {result.threshold:.0%}": "yes" if each.passes else "no"}),
        }
        for each in result.ranking
    ]
    goals = "logged starts and goals" if result.logged_goals else "of the task's goals"
    text = f"Predicted, with 90% intervals, on {result.episodes} {goals}. No arm was driven."
    figures = {"First": result.ranking[0].policy, **_fit_figures(result.fit)}
    sections = [Section("Ranking", text, picture(_ranking_chart, result), rows), *fit_sections(result.fit)]
    write_sections(path, f"Ranking on {result.fit.details.arm.name}", figures, result.notes, sections)


def _ranking_chart(result: "Ranking") -> Figure:
    shown = result.ranking[:_MOST_DRAWN]
    figure = new_figure(0.9 + 0.28 * len(shown))
    success, returns = figure.subplots(1, 2, sharey=True)
    for row, each in enumerate(shown):
        for axes, value, interval in (
            (success, each.success_rate, each.success_interval),
            (returns, each.mean_return, each.return_interval),
        ):
            colour = BLUE if each.may_be_best else MUTED
            axes.plot(interval, [row, row], "-", [value], [row], "o", color=colour, clip_on=False)
    if result.threshold is not None:
        success.axvline(result.threshold, color=RED, ls="--", lw=1)
    success.set_yticks(range(len(shown)), [each.policy[-40:] for each in shown])
    success.set(title="Success", xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5))
    success.xaxis.set_major_formatter(PercentFormatter(1))
    returns.set_title("Return")
    return figure
