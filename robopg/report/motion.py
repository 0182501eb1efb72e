"""Where the tool went in each episode, by the encoders."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullLocator

from robopg.arm.kinematics import Kinematics
from robopg.arrays import Floats
from robopg.control.spec import GOAL, PART
from robopg.control.task import TaskSpec
from robopg.logs import Episode, Log
from robopg.report.drawing import BLUE, GREEN, INK, MUTED, RED, new_figure

_MOST_TRACES, _MOST_POINTS = 40, 200
_FINEST_ERROR = 0.1
"""mm."""


class Trace(NamedTuple):
    episode: Episode
    reached: bool
    time: Floats
    """Since the episode's start, s."""
    tool: Floats
    """Or the part, if that is what the task takes to the goal."""
    goal: Floats

    @property
    def color(self) -> str:
        return BLUE if self.reached else RED


def traces(log: Log, reached: Sequence[bool]) -> list[Trace]:
    """As many episodes as a chart can show, with failures chosen first and drawn last."""
    kinematics, found = Kinematics(log.arm), []
    task, inputs = log.contract.arm_section()[1], log.decisions.state.inputs
    for episode, success in sorted(zip(log.episodes, reached, strict=True), key=lambda pair: pair[1])[:_MOST_TRACES]:
        rows = np.flatnonzero(log.ticks.episode == episode.number)
        if len(rows):
            rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_POINTS)).astype(int)]
            time, tool, goal = (
                log.ticks.time[rows],
                kinematics.tool(log.ticks.position[rows]),
                np.array(episode.goal[:3]),
            )
            if len(asked := np.flatnonzero(log.decisions.episode == episode.number)):
                latest = asked[np.searchsorted(log.decisions.time[asked], time, "right").clip(1) - 1]
                goal = inputs[GOAL].value[latest, :3]
                tool = inputs[PART].value[latest, :3] if task.subject == "part" else tool
            found.append(Trace(episode, success, time - episode.start, tool, goal))
    return found[::-1]


def path_chart(shown: Sequence[Trace], task: TaskSpec) -> Figure:
    figure = new_figure(4.6)
    low, size = np.array(task.box.low), np.subtract(task.box.high, task.box.low)
    for axes, view, title in zip(figure.subplots(1, 2), ([0, 1], [0, 2]), ("From above", "From the side"), strict=True):
        box = Rectangle(tuple(low[view]), *size[view], facecolor="#0072b20d", edgecolor=MUTED, ls="--", lw=0.8)
        axes.add_patch(box)
        for trace in shown:
            goal = np.array(trace.episode.goal)[view]
            axes.plot(*trace.tool[:, view].T, color=trace.color, lw=1.2, alpha=0.8, marker=".", markevery=[0])
            if task.goal_speed:
                axes.plot(*np.atleast_2d(trace.goal)[:, view].T, color=INK, lw=0.8, ls=":")
            axes.plot(*goal, "o", color=INK, markerfacecolor="none", markersize=8)
            axes.annotate(str(trace.episode.number), goal, xytext=(5, 5), textcoords="offset points")
        axes.set(title=title, xlabel=f"{'xyz'[view[0]]} (m)", ylabel=f"{'xyz'[view[1]]} (m)")
        axes.set_aspect("equal", adjustable="datalim")
    marks = [
        Line2D([], [], color=MUTED, marker=".", ls="", label="start"),
        Line2D([], [], color=INK, marker="o", markerfacecolor="none", markersize=8, ls="", label="goal"),
        Line2D([], [], color=MUTED, ls="--", lw=0.8, label="goal box"),
    ]
    marks += [Line2D([], [], color=INK, ls=":", lw=0.8, label="goal's path")] * bool(task.goal_speed)
    figure.legend(handles=_outcomes(shown) + marks, loc="outside lower center", ncols=6)
    return figure


def error_chart(shown: Sequence[Trace], task: TaskSpec) -> Figure:
    figure = new_figure(3.3)
    axes = figure.subplots()
    for trace in shown:
        error = 1e3 * np.linalg.norm(trace.tool - trace.goal, axis=1)
        axes.plot(trace.time, np.maximum(error, _FINEST_ERROR), color=trace.color, lw=1.2, alpha=0.8)
    tolerance = 1e3 * task.tolerance
    line = axes.axhline(tolerance, color=GREEN, ls="--", label=f"tolerance, {tolerance:g} mm")
    axes.set(yscale="log", xlabel="time in the episode (s)", ylabel=f"{task.subject} to goal (mm)", xlim=(0, None))
    axes.set_ylim(bottom=min(axes.get_ylim()[0], tolerance / 10))
    axes.axhspan(axes.get_ylim()[0], tolerance, color=GREEN, alpha=0.07, lw=0)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_locator(NullLocator())
    figure.legend(handles=[*_outcomes(shown), line], loc="outside lower center", ncols=3)
    return figure


def _outcomes(shown: Sequence[Trace]) -> list[Line2D]:
    kinds = {"reached" if trace.reached else "not reached": trace.color for trace in shown}
    return [Line2D([], [], color=color, label=label) for label, color in kinds.items()]
