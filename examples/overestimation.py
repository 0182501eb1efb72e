"""Does DDPG overestimate Q, and TD3 not?  python -m examples.overestimation [PLOT.png]

Both learn Hopper. At each stage the first critic's Q(s, π(s)) is set beside the discounted return that the policy then
gets from s, averaged over the states of fresh episodes.
"""

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from examples.experiment import show, stages
from robopg.learn.networks import q_values
from robopg.learn.rollout import gae
from robopg.report.drawing import BLUE, RED, new_figure

STEPS = range(3_000, 24_001, 3_000)
SETTINGS = {"env": "Hopper-v5", "preset": "paper", "hidden": [128, 128], "warmup": 1_000, "learning_rate": 1e-3}
_FAR_FROM_THE_LIMIT = 500
"""Of Hopper's 1,000 steps. A return from later would lack what the time limit cuts off."""


def estimated_and_true(stage):
    agent, rollout = stage.agent, stage.episodes(10, exploring=False)
    true = gae(rollout, torch.zeros(rollout.action.shape[:2]), agent.run.gamma, lam=1)
    counted = rollout.valid & (torch.arange(len(true)) < _FAR_FROM_THE_LIMIT)[:, None]
    at = rollout.observation[:-1][counted], rollout.action[:-1][counted]
    return q_values(agent.algorithm.critics, agent.weights["critics"], *at)[0].mean().item(), true[
        counted
    ].mean().item()


def measure(steps=STEPS, seeds=3):
    """The steps, and by algorithm (seed, stage, 2)."""
    runs = {
        algo: [stages(steps, algo=algo, seed=seed, **SETTINGS) for seed in range(seeds)] for algo in ("ddpg", "td3")
    }
    return steps, {algo: np.array([list(map(estimated_and_true, run)) for run in each]) for algo, each in runs.items()}


def draw(found) -> Figure:
    figure, (steps, values) = new_figure(3.2), found
    for axes, algo in zip(figure.subplots(1, 2, sharey=True), values, strict=True):
        for index, (label, colour) in enumerate([("the critic's Q", RED), ("the true discounted return", BLUE)]):
            axes.plot(steps, values[algo][..., index].T, "o-", color=colour, lw=1, markersize=3)[0].set_label(label)
        axes.set(title=f"{algo.upper()} on Hopper, for each seed", xlabel="steps of training")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.legend()
    return figure


if __name__ == "__main__":
    found = measure()
    for algo, values in found[1].items():
        (estimate, true), over = values[:, -1].mean(axis=0), values[..., 0] > values[..., 1]
        print(
            f"{algo}: Q ends at {estimate:.0f}, the truth at {true:.0f}. Q is higher {over.sum()} of {over.size} times"
        )
    show(draw, found, __file__)
