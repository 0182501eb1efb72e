"""The learning curve."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from robopg.report.drawing import BLUE, MUTED, new_figure


def learning_chart(curve: Sequence[Mapping[str, float]], driven_steps: int) -> Figure:
    """The policy that drove is the one from `driven_steps`, which need not be the last."""
    figure = new_figure(2.9)
    success, returns = figure.subplots(1, 2)
    steps = [row["steps"] for row in curve]
    for axes, key, title in (success, "success_rate", "Success rate"), (returns, "mean_return", "Mean return"):
        axes.plot(steps, [row[key] for row in curve], "o-", color=BLUE, markersize=3.5, clip_on=False)
        driven = axes.axvline(driven_steps, color=MUTED, ls="--", lw=1, label="the policy that drove")
        axes.set(title=title, xlabel="environment steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    success.set_ylim(0, 1)
    success.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(handles=[driven], loc="outside lower center")
    return figure
