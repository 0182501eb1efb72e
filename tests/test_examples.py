"""Each example on a small scale. Their full figures are in docs/examples.md."""

import numpy as np
import pytest

from examples import baseline, gae_lambda, overestimation, rock_paper_scissors
from robopg.report.drawing import write_picture


def measured(example, folder, **sizes):
    found = example.measure(**sizes)
    write_picture(folder / "plot.png", example.draw, found)
    return found


def test_a_baseline_cuts_the_variance(tmp_path):
    ((without, with_baseline),) = measured(baseline, tmp_path, steps=[4000], seeds=1, episodes=30)[4000]
    assert without > 2 * with_baseline


def test_lambda_trades_bias_for_variance(tmp_path):
    bias, variance = measured(gae_lambda, tmp_path, episodes=60)
    assert bias[0] > bias[-3] > bias[-1] == 0
    assert variance[0] < variance[-3] < variance[-1]


def test_a_new_critic_is_near_zero_and_the_true_return_is_the_hoppers_own(tmp_path):
    _, values = measured(overestimation, tmp_path, steps=[1050], seeds=1)
    for estimate, true in (each[0, 0] for each in values.values()):
        assert abs(estimate) < 3
        assert true != pytest.approx(estimate, abs=0.1)


def test_an_exploited_softmax_leaves_paper_for_the_even_mix(tmp_path):
    moves, mix, drawing, fixed = measured(rock_paper_scissors, tmp_path, games=10_000)
    assert np.mean(np.array(moves[500:1000]) == 1) > 0.6
    assert np.abs(mix - 1 / 3).max() < 0.07
    assert fixed < -0.99 < -0.1 < drawing
