"""Round trips to the policy, and ticks that the driver missed."""

import numpy as np
from matplotlib.figure import Figure

from robopg.arrays import Floats
from robopg.logs import Log
from robopg.report.drawing import BLUE, INK, ORANGE, RED, new_figure
from robopg.report.timeline import Timeline

_SHORTEST = 0.01
"""The least that is drawn, ms."""


def timing_figures(log: Log) -> dict[str, str]:
    figures = {}
    if len(trips := _round_trips(log)):
        median, tail, longest = np.percentile(trips, [50, 99, 100])
        figures = {"Median": f"{median:.2f} ms", "99th percentile": f"{tail:.2f} ms", "Longest": f"{longest:.2f} ms"}
    answered, missed = log.decisions.answered, int(log.ticks.missed.sum())
    return figures | {
        "Deadline": f"{_deadline(log):g} ms",
        "Late replies": f"{np.count_nonzero(~answered):,} of {len(answered):,}",
        "Missed ticks": f"{missed:,} of {len(log.ticks.time) + missed:,}",
    }


def timing_chart(log: Log) -> Figure:
    figure = new_figure(3.1)
    spread, course = figure.subplots(1, 2, width_ratios=(2, 3))
    timeline, trips, deadline = Timeline(log), _round_trips(log), _deadline(log)
    # Log scales: most replies take a small part of the deadline, and the few slow ones are those that matter.
    bottom, top = 0.7 * trips.min(initial=deadline / 20).clip(_SHORTEST), 1.4 * trips.max(initial=deadline)
    counts, edges = np.histogram(trips.clip(_SHORTEST), np.geomspace(bottom, top, 60))
    spread.stairs(np.maximum(counts, 0.5), edges, baseline=0.5, fill=True, color=BLUE)
    spread.axvline(deadline, color=INK, ls="--", lw=1)
    spread.set(title="Round trips", xlabel="round trip (ms)", ylabel="replies", xscale="log", yscale="log")
    spread.set(xlim=(bottom, top), ylim=(0.5, max(2 * counts.max(), 10)))

    slots, longest = timeline.slots(log.decisions.time), np.full(timeline.size, np.nan)
    np.fmax.at(longest, slots, 1e3 * log.decisions.latency)
    course.plot(timeline.centers, longest.clip(_SHORTEST), ".", color=BLUE, markersize=3, label="round trip")
    course.axhline(deadline, color=INK, ls="--", lw=1, label="deadline")
    late, missed = np.unique(slots[~log.decisions.answered]), np.flatnonzero(timeline.share(log.ticks.missed > 0))
    for marked, height, marker, color, label in (
        (late, top, "v", RED, "late reply"),
        (missed, 1.5 * top, "D", ORANGE, "missed tick"),
    ):
        course.plot(timeline.centers[marked], [height] * len(marked), marker, color=color, markersize=4, label=label)
    course.set(title="Over the run", xlabel="time in the run (s)", ylabel="longest round trip (ms)")
    course.set(xlim=(0, timeline.duration), ylim=(bottom, 2 * top), yscale="log")
    for axis in spread.xaxis, spread.yaxis, course.yaxis:
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _round_trips(log: Log) -> Floats:
    """ms."""
    return 1e3 * log.decisions.latency[np.isfinite(log.decisions.latency)]


def _deadline(log: Log) -> float:
    """ms. One tick of the delay goes to reading the bus."""
    return 1e3 * (log.contract.arm_section()[0].timing.delay - 1) * log.arm.tick
