"""The arm beside its simulations: the pages of `replay` and `fit`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from robopg.arrays import Floats
from robopg.report.drawing import BLUE, INK, ORANGE, new_figure, picture
from robopg.report.html import Section

if TYPE_CHECKING:
    from robopg.offline import Fit, Resimulation
    from robopg.offline.stretches import Stretch


def following_chart(time: Floats, joints: Sequence[str], lines: Mapping[str, Floats], label: str) -> Figure:
    """Each line is a position less its command, (rows, joints). The first is the arm's."""
    figure = new_figure(0.6 + 0.95 * len(joints))
    for joint, axes in enumerate(figure.subplots(len(joints), sharex=True, squeeze=False)[:, 0]):
        for (name, values), colour in zip(lines.items(), (INK, *(ORANGE, BLUE)[3 - len(lines) :]), strict=True):
            axes.plot(
                time,
                np.degrees(values[:, joint]),
                color=colour,
                lw=2 if colour == INK else 0.9,
                label=name,
                rasterized=len(time) > 2000,
            )
        shown = np.degrees(np.concatenate([values[:, joint] for values in lines.values()]))
        if np.isfinite(shown).any():  # one jump would flatten all the rest
            low, high = np.nanquantile(shown, [0.005, 0.995])
            axes.set_ylim(low - 0.3 * (high - low) - 0.01, high + 0.3 * (high - low) + 0.01)
        axes.set_ylabel(joints[joint], rotation=0, ha="right", va="center")
        axes.margins(x=0)
    axes.set_xlabel(label)
    figure.suptitle("Position less command, degrees", x=0, ha="left", size=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def resimulation_sections(result: "Resimulation") -> list[Section]:
    worst, joints = result.worst, list(result.rms_by_joint)
    lines = {"arm": worst.measured - worst.command, "simulator": worst.simulated - worst.command}
    return [
        Section(
            "Simulator and arm",
            f"The simulator gets the logged commands and runs free. Here they part most, in {worst.log}.",
            picture(following_chart, worst.time, joints, lines, "s"),
            [{"Joint": name, "RMS error": degrees(value)} for name, value in result.rms_by_joint.items()],
        ),
        _stretches("Where they part", "by more than half a joint's tracking limit", result.parted),
    ]


def fit_sections(result: "Fit") -> list[Section]:
    found = result.details
    clips, arm = found.held_out, found.parameters.arm
    behind = clips.measured.position - clips.measured.command
    lines = {"arm": behind, "as declared": behind + found.before, "as fitted": behind + found.after}
    starts = np.cumsum([0, *(clip.end - clip.start for clip in clips.clips)])
    time, joins = (
        starts[clips.measured.clip] + clips.measured.ticks * arm.tick,
        np.diff(clips.measured.clip, prepend=0) > 0,
    )
    lines = {name: np.where(joins[:, None], np.nan, values) for name, values in lines.items()}
    rows = [
        {
            "Parameter": each.name,
            "Declared": f"{each.declared:.4g}",
            "Fitted": f"{each.value:.4g}",
            "90% interval": "{:.4g} to {:.4g}".format(*each.interval),
            "Unit": each.unit,
        }
        for each in result.parameters
    ]
    return [
        Section(
            "Held-out clips",
            f"{result.heldout_seconds:.0f} s that the fit did not see, one clip after another.",
            picture(following_chart, time, list(arm.joints), lines, "s"),
        ),
        Section(
            "Parameters",
            f"Left alone, since the logs cannot tell: {', '.join(result.undetermined) or 'none'}.",
            None,
            rows,
        ),
        _stretches("Set aside", "in which something held the arm back", result.set_aside),
    ]


def degrees(angle: float) -> str:
    return f"{np.degrees(angle):.3g}°"


def _stretches(title: str, which: str, stretches: Sequence["Stretch"]) -> Section:
    rows = [
        {
            "Log": it.log,
            "Run": str(it.run),
            "From (s)": f"{it.start:.2f}",
            "To (s)": f"{it.end:.2f}",
            "Joints": ", ".join(it.joints),
        }
        for it in stretches
    ]
    return Section(title, f"Stretches {which}{'.' if rows else ': none.'}", None, rows)
