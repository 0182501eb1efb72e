"""Where the envelope acted, and where the driver held."""

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from robopg.arrays import Bools
from robopg.control.envelope import Limit
from robopg.logs import Log
from robopg.report.drawing import BLUE, GREEN, INK, ORANGE, PURPLE, RED, new_figure
from robopg.report.timeline import Timeline

SHAPING = Limit.SPEED | Limit.ACCELERATION | Limit.JERK
"""The limits that smooth ordinary motion. The others step in only when something is in the way or wrong."""

_SHADE, _BLANK = "#c2cad3", "#f6f7f9"
_EPISODES = ("#9ccae6", "#c9e2f2")
# Where several fall in one slot, the last one shows.
_MARKS = (
    ("position", Limit.POSITION, ORANGE),
    ("lead", Limit.LEAD, PURPLE),
    ("torque or tool speed", Limit.TORQUE | Limit.TOOL_SPEED, BLUE),
    ("clearance", Limit.WORKSPACE | Limit.FLOOR | Limit.KEEP_OUT | Limit.SELF, GREEN),
    ("stale or not finite", Limit.STALE | Limit.NOT_FINITE, RED),
)


def held(log: Log) -> Bools:
    """The ticks of an episode with no decision in force, once its first one was due."""
    episode, rows = log.ticks.episode, np.arange(len(log.ticks.episode))
    began = np.maximum.accumulate(np.where(np.diff(episode, prepend=-1) != 0, rows, 0))
    timing = log.contract.arm_section()[0].timing
    return (episode >= 0) & (log.ticks.sequence < 0) & (rows - began >= timing.delay - 1)


def limit_counts(log: Log) -> dict[str, dict[Limit, int]]:
    """For each joint, on how many ticks each limit acted. One that never did is left out, unless it shapes motion."""
    acted = Limit(int(np.bitwise_or.reduce(log.ticks.limits, axis=None))) | SHAPING
    order = sorted(acted, key=lambda limit: limit not in SHAPING)
    return {
        name: {limit: int(np.count_nonzero(flags & limit.value)) for limit in order}
        for name, flags in zip(log.arm.joints, log.ticks.limits.T, strict=True)
    }


def limit_chart(log: Log) -> Figure:
    timeline, names = Timeline(log), ["driver", *log.arm.joints]
    image = np.tile(to_rgb(_BLANK), (len(names), timeline.size, 1))
    for parity, color in enumerate(_EPISODES):  # episodes follow each other with no gap to tell them apart
        image[0, timeline.share((log.ticks.episode >= 0) & (log.ticks.episode % 2 == parity)) > 0] = to_rgb(color)
    image[0, timeline.share(held(log)) > 0] = to_rgb(INK)
    for row, flags in zip(image[1:], log.ticks.limits.T, strict=True):
        row += timeline.share(flags & SHAPING.value != 0)[:, None] * (to_rgb(_SHADE) - row)
        for _, limits, color in _MARKS:
            row[timeline.share(flags & limits.value != 0) > 0] = to_rgb(color)

    figure = new_figure(1.15 + 0.27 * len(names))
    axes = figure.subplots()
    axes.imshow(image, extent=(0, timeline.duration, len(names), 0), aspect="auto", interpolation="none")
    axes.hlines(range(len(names) + 1), 0, timeline.duration, color="white", lw=4)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set_xlabel("time in the run (s)")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    keys = {"episodes": _EPISODES[0], "held": INK, "speed, acceleration or jerk": _SHADE}
    keys |= {label: color for label, _, color in _MARKS}
    handles = [Patch(color=color, label=label) for label, color in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=4)
    return figure
