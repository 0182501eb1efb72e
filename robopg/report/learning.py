"""The learning curve."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from robopg.report.drawing import BLUE, new_figure


def learning_chart(curve: Sequence[Mapping[str, float]]) -> Figure:
    figure = new_figure(2.7)
    success, returns = figure.subplots(1, 2)
    steps = [row["steps"] for row in curve]
    for axes, key, title in (success, "success_rate", "Success rate"), (returns, "mean_return", "Mean return"):
        axes.plot(steps, [row[key] for row in curve], "o-", color=BLUE, markersize=3.5, clip_on=False)
        axes.set(title=title, xlabel="environment steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    success.set_ylim(0, 1)
    success.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
