"""Does λ trade bias for variance?  python -m examples.gae_lambda [PLOT.png]

A2C is stopped early on CartPole, while its critic is still wrong. The same fresh episodes then give a gradient each for
every λ. At λ = 1 the critic is only a baseline, so the mean there is the true gradient, and bias is measured from it.
"""

import numpy as np
from matplotlib.figure import Figure

from examples.experiment import show, stages
from robopg.learn.rollout import gae
from robopg.report.drawing import BLUE, INK, RED, new_figure

LAMBDAS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 1)
BATCH = 8


def measure(steps=2_000, episodes=1_000):
    """For each λ, the squared bias and one episode's variance, both as multiples of the true gradient's square."""
    (stage,) = stages([steps], env="CartPole-v1", algo="a2c")
    rollout = stage.episodes(episodes)
    value = stage.agent.algorithm.values(stage.agent.weights, rollout)
    gradients = stage.gradients(rollout, [gae(rollout, value, stage.header.run.gamma, lam) for lam in LAMBDAS])

    def squared_mean(samples):
        """Less what the samples' own noise adds to it."""
        return (samples.mean(dim=-2).square() - samples.var(dim=-2) / episodes).sum(dim=-1).numpy()

    true = squared_mean(gradients[-1])
    return squared_mean(gradients - gradients[-1]) / true, gradients.var(dim=1).sum(dim=1).numpy() / true


def draw(found) -> Figure:
    figure, (bias, variance) = new_figure(3.2), found
    axes = figure.subplots()
    axes.plot(LAMBDAS, bias, "o-", color=RED, label="bias²")
    axes.plot(LAMBDAS, variance / BATCH, "o-", color=BLUE, label="variance")
    axes.plot(LAMBDAS, bias + variance / BATCH, "o--", color=INK, label="their sum")
    axes.set(title=f"Error of a gradient from {BATCH} episodes", xlabel="λ", ylabel="times the true gradient's square")
    axes.legend()
    return figure


if __name__ == "__main__":
    bias, variance = found = measure()
    for row in zip(LAMBDAS, bias, variance, strict=True):
        print("λ {:4.2f}: bias² {:6.3f}, variance of one episode {:6.3f}".format(*row))
    print(f"With {BATCH} episodes a batch, the error is least at λ = {LAMBDAS[np.argmin(bias + variance / BATCH)]}")
    show(draw, found, __file__)
