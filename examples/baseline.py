"""Does a baseline cut the policy gradient's variance tenfold?  python -m examples.baseline [PLOT.png]

REINFORCE learns CartPole. At each stage, the same fresh episodes give a gradient each from the return G, and from the
advantage G − V(s) with the baseline that the run has learnt so far. Variance is summed over the actor's weights.
"""

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from examples.experiment import show, stages
from robopg.learn.rollout import gae
from robopg.report.drawing import BLUE, MUTED, RED, new_figure

STEPS = (500, 1_000, 2_000, 4_000, 8_000, 16_000, 32_000)


def measure(steps=STEPS, seeds=3, episodes=100):
    """By steps: the variance without and with the baseline, (seed, 2)."""
    variances = {total: [] for total in steps}
    for seed in range(seeds):
        for total, stage in zip(steps, stages(steps, env="CartPole-v1", algo="reinforce", seed=seed), strict=True):
            rollout = stage.episodes(episodes)
            value = stage.agent.algorithm.values(stage.agent.weights, rollout)
            returns = gae(rollout, torch.zeros_like(value), stage.header.run.gamma, lam=1)
            weightings = [returns, returns - value[:-1]]
            variances[total].append(stage.gradients(rollout, weightings).var(dim=1).sum(dim=1).tolist())
    return {total: np.array(rows) for total, rows in variances.items()}


def draw(variances) -> Figure:
    figure, steps, values = new_figure(3.2), list(variances), np.array(list(variances.values()))
    left, right = figure.subplots(1, 2)
    for index, (label, colour) in enumerate([("return G", RED), ("advantage G − V", BLUE)]):
        left.loglog(steps, values[..., index], "o-", color=colour, lw=1, markersize=3)[0].set_label(label)
    left.set(title="Variance of one episode's gradient, for each seed", xlabel="steps of training")
    left.legend()
    right.semilogx(steps, values[..., 0] / values[..., 1], "o-", color=BLUE, lw=1, markersize=3)
    right.axhline(10, color=MUTED, ls="--", lw=1, label="the claim")
    right.set(title="How many times the baseline cuts it", xlabel="steps of training", ylim=(0, None))
    right.legend()
    for axis in left.xaxis, left.yaxis, right.xaxis:
        axis.set(major_formatter=EngFormatter(sep=""), minor_formatter="")
    return figure


if __name__ == "__main__":
    found = measure()
    cuts = {total: rows[:, 0] / rows[:, 1] for total, rows in found.items()}
    for total, cut in cuts.items():
        print(
            f"After {total:6,} steps the baseline cuts the variance {np.median(cut):5.1f} times; by seed {cut.round(1)}"
        )
    print(f"The median of all is {np.median(list(cuts.values())):.1f}")
    show(draw, found, __file__)
