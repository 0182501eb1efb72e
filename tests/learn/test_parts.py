"""Each part beside torch's own version of it, or worked numbers."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from robopg.learn import Run, normaliser
from robopg.learn.actions import Actions
from robopg.learn.algorithms.sac import SAC
from robopg.learn.algorithms.td3 import TD3, smoothed
from robopg.learn.buffer import Batch, ReplayBuffer, batch_at
from robopg.learn.distributions import squashed_gaussian
from robopg.learn.networks import Network
from robopg.learn.optimiser import descend, tracked, trainable, working

RATE, ONE_ACTION = torch.tensor(0.01), Actions([-1], [1])


def seeded():
    return torch.Generator().manual_seed(0)


def test_the_squashed_gaussian_has_torchs_density():
    mean, log_std, noise = torch.randn(3, 50, 4, dtype=torch.float64, generator=seeded()) / 2
    action, log_probability = squashed_gaussian(mean, log_std, noise)
    expected = TransformedDistribution(Normal(mean, log_std.exp()), TanhTransform()).log_prob(action).sum(1)
    assert_allclose(log_probability, expected, atol=1e-8)


def test_a_saturated_action_has_a_finite_density_and_gradient():
    mean = torch.tensor([[60.0, -60.0]], requires_grad=True)
    _, log_probability = squashed_gaussian(mean, torch.zeros(1, 2), torch.zeros(1, 2))
    log_probability.backward()
    assert log_probability.isfinite().all()
    assert mean.grad.tolist() == [[2.0, -2.0]]


def test_adam_takes_torchs_steps():
    start = torch.randn(20, generator=seeded())
    ours, theirs = working(trainable("x", start.clone()), torch.float32), start.clone().requires_grad_()
    optimiser = torch.optim.Adam([theirs], lr=0.01)
    for _ in range(50):
        x = tracked(ours, "x")
        ours["x"] = descend(ours, "x", x, x.sin().sum(), RATE)
        optimiser.zero_grad()
        theirs.sin().sum().backward()
        optimiser.step()
    assert_allclose(ours["x"], theirs.detach(), atol=1e-5)


def test_twin_networks_are_two_separate_perceptrons():
    twins, x = Network((3, 8, 2), layer_norm=True, copies=2), torch.randn(5, 3, generator=seeded())
    weights = twins.initial(seeded())
    (w1, b1), (w2, b2) = twins.layers(weights)
    for copy, output in enumerate(twins(weights, x)):
        hidden = torch.nn.LayerNorm(8, elementwise_affine=False)(x @ w1[copy] + b1[copy]).relu()
        assert_allclose(output, hidden @ w2[copy] + b2[copy], atol=1e-6)
    assert not torch.equal(w1[0], w1[1])


def test_bfloat16_layers_still_tell_large_values_apart():
    network = Network((3, 64, 64, 1), layer_norm=False)
    weights, x = network.initial(seeded()), torch.randn(50, 3, generator=seeded())
    weights[-1] = 1024  # where bfloat16 has steps of 8
    assert_allclose(network(weights.bfloat16(), x), network(weights, x), atol=0.005)


def test_steps_too_small_for_bfloat16_still_add_up():
    weights = working(trainable("x", torch.ones(1)), torch.bfloat16)
    for _ in range(500):
        x = tracked(weights, "x")
        weights["x"] = descend(weights, "x", x, x.sum(), torch.tensor(1e-3))
    assert weights["x"].item() == pytest.approx(0.5, abs=0.003)


def test_running_statistics_are_those_of_all_the_data():
    data, weights = torch.randn(300, 2, generator=seeded()) * 3 + 7, normaliser.initial("observation", 2)
    for part in data.split([10, 200, 90]):
        normaliser.absorb(weights, "observation", part)
    assert_allclose(normaliser.normalised(weights, data), (data - data.mean(0)) / data.std(0, correction=0), atol=1e-4)


def filled(ending, capacity=100):
    """One episode of rewards 1, 2, 4 from observation 0, the step spent on the reset, and then a reward of 8."""
    buffer, yes, no = ReplayBuffer(capacity, 1, 1, 1), np.array([True]), np.array([False])
    buffer.begin(np.array([[0]]))
    for reward, observation in [(1, 1), (2, 2), (4, 3), (0, 10), (8, 11)]:
        terminated = yes if reward == 4 and ending == "terminated" else no
        buffer.add(np.zeros((1, 1)), np.array([reward]), terminated, yes if reward else no, np.array([[observation]]))
    return buffer


def transitions(buffer):
    cells = torch.from_numpy(buffer.draw(200, np.random.default_rng(0)))
    first, _, reward, discount, last = (part.numpy() for part in batch_at(buffer.tables, cells, 2, 0.5))
    return set(zip(first[:, 0], reward, discount, last[:, 0], strict=True))


def test_a_time_limit_bootstraps_from_the_final_observation_and_the_reset_is_no_transition():
    assert transitions(filled("truncated")) == {(0, 2, 0.25, 2), (1, 4, 0.25, 3), (2, 4, 0.5, 3), (10, 8, 0.5, 11)}


def test_a_termination_does_not_bootstrap():
    assert transitions(filled("terminated")) == {(0, 2, 0.25, 2), (1, 4, 0, 3), (2, 4, 0, 3), (10, 8, 0.5, 11)}


def test_a_full_ring_never_joins_its_newest_row_to_its_oldest_even_once_restored():
    ring, restored = filled("truncated", capacity=3), ReplayBuffer(3, 1, 1, 1)
    restored.restore(ring.contents())
    assert transitions(ring) == transitions(restored) == {(2, 4, 0.5, 3), (10, 8, 0.5, 11)}
    restored.begin(np.array([[20]]))
    assert transitions(restored) == {(10, 8, 0.5, 11)}


def test_a_full_buffer_is_saved_without_a_copy_and_is_little_more_than_its_floats():
    ring = filled("truncated", capacity=3)
    assert np.shares_memory(ring.contents()["observation"], ring.tables["observation"].numpy())
    tables = ReplayBuffer(100_000, 32, 3, 1).tables.values()
    assert sum(table.nbytes for table in tables) <= 1.2 * 100_000 * (3 + 1 + 1) * 4


def with_constant_critics(algorithm, values):
    """Online critics that say 0, target critics that say `values`, and an actor that says 0."""
    weights = algorithm.initial(seeded())
    for name in weights.keys() & {"actor", "target_actor", "critics", "target_critics"}:
        weights[name].zero_()
    *_, (_, bias) = algorithm.critics.layers(weights["target_critics"])
    bias[:, 0, 0] = torch.tensor(values)
    batch = Batch(torch.ones(1, 1), torch.zeros(1, 1), torch.ones(1), torch.full((1,), 0.5), torch.ones(1, 1))
    return working(weights, torch.float32), batch


def test_td3_takes_the_smaller_target_value():
    td3 = TD3(Run(hidden=(4,)), 1, ONE_ACTION)
    weights, batch = with_constant_critics(td3, [10.0, 4.0])
    assert td3.target(weights, batch, torch.zeros(1, 1)) == 1 + 0.5 * 4


def test_ddpg_takes_its_one_critics_word_for_the_unsmoothed_action():
    ddpg = TD3(Run(hidden=(4,), twin_critics=False, target_noise=0), 1, ONE_ACTION)
    weights, batch = with_constant_critics(ddpg, [10.0])
    assert ddpg.target(weights, batch, torch.ones(1, 1)) == 1 + 0.5 * 10


def test_sac_takes_the_smaller_target_value_less_the_weighted_log_probability():
    sac = SAC(Run(hidden=(4,), temperature=2.0), 1, ONE_ACTION)
    weights, batch = with_constant_critics(sac, [4.0, 10.0])
    target = sac.target(weights, batch, torch.zeros(1, 1))
    assert target.item() == pytest.approx(1 + 0.5 * (4 + 2 * 0.9189385))  # log N(0; 0, 1) = −0.9189


@pytest.mark.parametrize(("target", "rises"), [(5.0, True), (-5.0, False)])
def test_the_temperature_rises_only_while_entropy_is_under_its_target(target, rises):
    sac = SAC(Run(hidden=(4,), entropy=target), 1, ONE_ACTION)
    weights, batch = with_constant_critics(sac, [0.0, 0.0])
    _, changes = sac.update_actor(weights, batch, torch.zeros(1, 1), RATE)
    assert (changes["log_temperature"] > 0) == rises


def test_target_smoothing_clips_the_noise_and_then_the_action():
    assert_allclose(smoothed(torch.tensor([0, 0, 0.8]), torch.tensor([1.0, -9, 9]), 0.2, 0.5), [0.2, -0.5, 1])
