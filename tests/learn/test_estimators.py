"""Advantages and policy gradients, beside worked numbers and an exactly solved MDP."""

from contextlib import closing
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.distributions import Categorical, Normal

from robopg.learn import Run, normaliser
from robopg.learn.actions import Actions
from robopg.learn.algorithms import ALGORITHMS
from robopg.learn.collector import Collector, Tally
from robopg.learn.distributions import Gaussian, Softmax
from robopg.learn.header import Header
from robopg.learn.on_policy import OnPolicy
from robopg.learn.optimiser import descend_together, tracked, trainable, working
from robopg.learn.rollout import Rollout, Samples, gae
from robopg.simulate.environments import gymnasium_environments


def rollout(reward, terminated, valid):
    return Rollout(None, None, *(torch.tensor(part)[:, None] for part in (reward, terminated, valid)))


def advantages(lam, falls):
    """Rewards 1, 2, 4; the reset; a reward of 8. V is 10, 20, 30, 40 at the end, then 50 and 60. γ is a half."""
    steps = rollout([1.0, 2, 4, 0, 8], [False, False, falls, False, False], [True, True, True, False, True])
    return gae(steps, torch.tensor([[10.0], [20], [30], [40], [50], [60]]), 0.5, lam)[:, 0].tolist()


def test_gae_at_lambda_0_is_the_td_error():
    assert advantages(0, falls=True) == [1 + 10 - 10, 2 + 15 - 20, 4 - 30, 0, 8 + 30 - 50]


def test_gae_at_lambda_1_is_the_monte_carlo_advantage():
    assert advantages(1, falls=True) == [(1 + 1 + 1) - 10, (2 + 2) - 20, 4 - 30, 0, 8 + 30 - 50]


def test_a_time_limit_bootstraps_from_the_final_observation():
    assert advantages(1, falls=False)[:3] == [(1 + 1 + 1 + 5) - 10, (2 + 2 + 10) - 20, (4 + 20) - 30]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2**31), st.integers(1, 12), st.floats(0, 1), st.floats(0, 1))
def test_gae_is_the_lambda_weighted_mean_of_the_n_step_advantages(seed, length, gamma, lam):
    rng = np.random.default_rng(seed)
    reward, value = rng.normal(size=length), rng.normal(size=length + 1)
    n_step = [reward[:n] @ gamma ** np.arange(n) + gamma**n * value[n] - value[0] for n in range(1, length + 1)]
    shares = [(1 - lam) * lam**k for k in range(length - 1)] + [lam ** (length - 1)]
    found = gae(rollout(reward, [False] * length, [True] * length), torch.tensor(value)[:, None], gamma, lam)
    assert found[0].item() == pytest.approx(np.dot(shares, n_step), abs=1e-5)


@pytest.mark.parametrize("algo", ["a2c", "reinforce"])
@pytest.mark.parametrize(("task", "beyond"), [("Falls", 0), ("Lasts", 100)])
def test_through_a_real_environment_resets_are_left_out_and_only_time_limits_bootstrap(algo, task, beyond):
    env = f"tests.learn.tasks:{task}-v0"
    agent = Header.new(Run(algo=algo, env=env, envs=2, horizon=7, gamma=1, gae_lambda=1, hidden=(4,))).new_agent()
    agent.weights["critic"].zero_()[-1] = 100
    with closing(gymnasium_environments(env, 2)) as envs:
        collector = Collector(envs, agent.actions, Tally(), 1000, 0)
        trainer, horizon = OnPolicy(agent, collector, np.random.default_rng(0), 1), 7 if algo == "a2c" else None
        table = trainer._table(next(filter(None, collector.rollouts(trainer._sample, horizon))))
    episodes = 4 if algo == "a2c" else 2
    assert collector.tally == Tally(steps=3 * episodes, episodes=episodes, returns=6 * episodes)
    seen_and_target = [(0, 6 + beyond), (1, 5 + beyond), (2, 3 + beyond)]
    assert sorted(map(tuple, table[:, [0, -2]].tolist())) == sorted(seen_and_target * episodes)


class Mdp:
    """Three states, two actions and three steps, undiscounted, under a tabular softmax. Every episode is listed."""

    def __init__(self):
        draw = {"generator": torch.Generator().manual_seed(0), "dtype": torch.float64}
        self.logits = torch.randn(3, 2, **draw).requires_grad_()
        reward, moves = torch.randn(3, 2, **draw) + 5, torch.rand(3, 2, 3, **draw)
        moves, policy = moves / moves.sum(dim=2, keepdim=True), self.logits.softmax(dim=1)
        q, v = [torch.zeros_like(reward)], [torch.zeros(3, dtype=torch.float64)]
        for _ in range(3):  # backward induction
            q.insert(0, reward + moves @ v[0])
            v.insert(0, (policy * q[0]).sum(dim=1))
        (self.true_gradient,) = torch.autograd.grad(v[0][0], self.logits)

        paths = torch.tensor(list(product([0], range(3), range(3), [0], *[range(2)] * 3, [0]))).T
        self.state, self.action, time = paths[:4], paths[4:], torch.arange(4)[:, None]
        s, a = self.state[:3], self.action[:3]
        self.chance = (policy[s, a].prod(dim=0) * moves[s[:2], a[:2], s[1:]].prod(dim=0)).detach()
        self.q, self.v = (
            torch.stack(q).detach()[time, self.state, self.action],
            torch.stack(v).detach()[time, self.state],
        )
        ends = (time[:3] == 2).expand_as(s)
        self.episodes = Rollout(self.state, self.action, reward[s, a], ends, torch.ones_like(ends))

    def gradients(self, algo, critic, **settings):
        """The mean and the variance, over episodes, of that algorithm's gradient with that critic."""
        algorithm = ALGORITHMS[algo](Run(algo=algo, gamma=1, **settings), 1, Actions([0], [1], discrete=True))
        weights, each = normaliser.initial("value", 1), []
        weights["value.mean"] += 4
        for index in range(len(self.chance)):  # alone, so that nothing averages out over a batch
            algorithm.values = lambda *_, index=index: critic[:, [index]]
            each.append(algorithm.estimate(weights, Rollout(*(part[:, [index]] for part in self.episodes)))[0])
        weight = torch.cat(each, dim=1)
        one_hot = torch.eye(2, dtype=torch.float64)[self.action[:3].flatten()]
        log_probability = Softmax(self.logits[self.state[:3].flatten()]).log_probability(one_hot)
        share = self.chance.expand_as(weight).flatten() / 3
        samples = Samples(None, None, log_probability.detach(), weight.flatten(), None, share)
        (mean,) = torch.autograd.grad(3 * algorithm.objective(log_probability, samples), self.logits)
        score = torch.eye(2)[self.action[:3]] - self.logits.detach().softmax(dim=1)[self.state[:3]]
        each = torch.einsum("te,tes,tea->esa", weight, torch.eye(3).double()[self.state[:3]], score)
        return mean, self.chance @ (each - mean).square().sum(dim=(1, 2))


@pytest.fixture(scope="module")
def mdp():
    return Mdp()


def test_the_q_form_averages_to_the_true_gradient(mdp):
    assert mdp.chance.sum().item() == pytest.approx(1)
    assert mdp.true_gradient.abs().max() > 0.1
    assert_allclose(mdp.gradients("qac", mdp.q)[0], mdp.true_gradient, atol=1e-6)


def test_the_level_taken_off_q_does_not_depend_on_a_copys_own_steps():
    qac, steps = ALGORITHMS["qac"](Run(algo="qac"), 1, Actions([-1], [1])), rollout([0.0], [False], [True])
    for own in 10, 1000:
        qac.values = lambda *_, own=own: torch.tensor([[1.0, 4, 8], [own, 2, 4]])
        assert qac.estimate(normaliser.initial("value", 1), steps)[0][0, 0] == pytest.approx(1 - (3 + 6 + 0) / 3)


@pytest.mark.parametrize("lam", [0, 0.5, 1])
def test_the_advantage_form_does_so_at_any_lambda_with_the_true_values(mdp, lam):
    assert_allclose(mdp.gradients("a2c", mdp.v, gae_lambda=lam)[0], mdp.true_gradient, atol=1e-6)


def test_a_baseline_adds_no_bias_however_wrong_and_the_true_one_cuts_variance(mdp):
    wrong = torch.tensor([7.0, -30, 12]).double()[mdp.state]
    plain, misled, helped = (mdp.gradients("reinforce", b, baseline=b is not None) for b in (None, wrong, mdp.v))
    for mean, _ in plain, misled, helped:
        assert_allclose(mean, mdp.true_gradient, atol=1e-6)
    assert helped[1] < plain[1] / 10
    assert (mdp.gradients("a2c", wrong, gae_lambda=0)[0] - mdp.true_gradient).abs().max() > 0.1  # a critic does add it


def test_ppos_first_step_is_the_true_gradients_way(mdp):
    found = mdp.gradients("ppo", mdp.v)[0]
    assert_allclose(found / found.norm(), mdp.true_gradient / mdp.true_gradient.norm(), atol=1e-6)


def test_ppo_stops_pushing_a_ratio_that_has_left_its_range_but_pulls_one_back():
    ratio, advantage = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1, 1.1]), torch.tensor([1.0, -1, -1, 1, 1, -1])
    log_probability = ratio.log().requires_grad_()
    samples = Samples(None, None, torch.zeros(6), advantage, None, torch.full((6,), 1 / 6))
    objective = ALGORITHMS["ppo"](Run(algo="ppo"), 1, Actions([-1], [1])).objective(log_probability, samples)
    assert objective.item() == pytest.approx((1.2 - 0.8 - 1.5 + 0.5 + 1.1 - 1.1) / 6)
    assert_allclose(6 * torch.autograd.grad(objective, log_probability)[0], [0, 0, -1.5, 0.5, 1.1, -1.1], atol=1e-6)


def test_the_softmax_and_the_gaussian_have_torchs_densities_and_entropies():
    first, second = torch.randn(2, 50, 4, generator=torch.Generator().manual_seed(0))
    softmax, categorical = Softmax(first), Categorical(logits=first)
    action = softmax.sample(second)
    assert_allclose(softmax.log_probability(action), categorical.log_prob(action.argmax(dim=1)), atol=1e-5)
    assert_allclose(softmax.entropy(), categorical.entropy(), atol=1e-5)
    gaussian, normal = Gaussian(first, second[0]), Normal(first, second[0].exp())
    assert_allclose(gaussian.log_probability(second), normal.log_prob(second).sum(dim=1), rtol=1e-5)
    assert_allclose(gaussian.entropy(), normal.entropy()[0].sum(), rtol=1e-5)


def test_each_gradient_is_cut_to_its_length_alone():
    weights = working(trainable("long", torch.zeros(2)) | trainable("short", torch.zeros(2)), torch.float32)
    variables = {name: tracked(weights, name) for name in ("long", "short")}
    loss = (variables["long"] + variables["short"] / 100) @ torch.tensor([3.0, 4])
    descend_together(weights, variables, loss, dict.fromkeys(variables, torch.tensor(0.1)), largest=1)
    assert_allclose(10 * weights["long.momentum"], [0.6, 0.8], rtol=1e-5)
    assert_allclose(10 * weights["short.momentum"], [0.03, 0.04], rtol=1e-5)
