"""A stochastic policy, from its export to a server's replies."""

import json
import queue
import threading
from contextlib import contextmanager

import numpy as np
import onnxruntime
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import stats

from robopg.drive import Driver
from robopg.errors import InputError
from robopg.learn import checkpoint, export, train
from robopg.offline import replay
from robopg.policy import Policy
from robopg.serve import serve
from robopg.simulate import TaskVectorEnv, evaluate
from robopg.wire.client import Client

SEEN = np.full((20_000, 1), 0.3, np.float32)


def exported(out, task, algo, steps=600, **settings):
    train(out=out, env=f"tests.learn.tasks:{task}-v0", algo=algo, steps=steps, hidden=[8], validations=1, **settings)
    header, (best,) = checkpoint.load(out, "best")
    agent = header.new_agent()
    checkpoint.restore_weights(agent, best)
    return export(out, out / "drawing.onnx", stochastic=True).policy, agent


@pytest.fixture(scope="module")
def choosing(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("choosing"), "Choose", "a2c", 4000, learning_rate=0.03)


@contextmanager
def served(path, **options):
    addresses, stop = queue.Queue(), threading.Event()
    options |= {"listen": "0", "ready": addresses.put, "stop": stop}
    thread = threading.Thread(target=serve, args=[path], kwargs=options)
    thread.start()
    try:
        address = addresses.get(timeout=60)
        with Client(address) as client, Client(address, seed=7) as seeded:
            yield client, seeded
    finally:
        stop.set()
        thread.join()


def test_choices_come_as_often_as_the_softmax_says(choosing):
    path, agent = choosing
    chances = agent.algorithm.policy(agent.weights, agent.seen(agent.weights, torch.tensor(SEEN[:1]))).logits.softmax(1)
    counts = np.bincount(Policy(path, seed=0)(SEEN)[:, 0].astype(int) + 2, minlength=5)
    assert chances.max() > 1.3 * chances.min()  # or even draws would pass
    assert stats.chisquare(counts, chances[0].double() / chances.double().sum() * len(SEEN)).pvalue > 0.001


def test_an_unbounded_gaussian_has_the_learnt_mean_and_deviation(tmp_path):
    path, agent = exported(tmp_path, "Unbounded", "ppo")
    expected = Policy(tmp_path)(SEEN[:1]).item(), agent.weights["log_std"].exp().item()
    assert stats.kstest(Policy(path, seed=0)(SEEN)[:, 0], stats.norm(*expected).cdf).pvalue > 0.001


@pytest.mark.parametrize("algo", ["sac", "ppo"])
def test_draws_keep_to_the_bounds_and_no_noise_is_the_deterministic_policy(tmp_path, algo):
    path, _ = exported(tmp_path, "Steer", algo)
    drawn = Policy(path, seed=0)(SEEN)
    assert 10 <= drawn.min() < drawn.max() - 5 < drawn.max() <= 30
    (plain,) = onnxruntime.InferenceSession(path).run(None, {"observation": SEEN[:1], "noise": 0 * SEEN[:1]})
    assert_allclose(plain, Policy(tmp_path)(SEEN[:1]))


def test_only_what_an_earlier_release_could_not_run_has_the_later_format(choosing, gym_policy_file):
    plain, drawing = (json.loads(Policy(path).contract.model_dump_json()) for path in (gym_policy_file, choosing[0]))
    assert plain.keys() == {"format", "observation_size", "action_size", "control", "task", "origin"}
    assert (plain["format"], drawing["format"]) == (1, 2)
    assert (drawing["choices"], drawing["noise"]) == (5, {"kind": "gumbel", "size": 5})


def test_a_seed_repeats_an_evaluation_and_another_task_is_refused(choosing):
    first, again, other = (evaluate(choosing[0], episodes=20, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    with pytest.raises(InputError, match="does not fit"):
        evaluate(choosing[0], env="Steer-v0")


def test_a_servers_seed_repeats_its_draws_and_a_clients_seed_holds_on_any_server(choosing):
    found = []
    for seed in 5, 5, None:
        with served(choosing[0], seed=seed) as clients:
            found.append([[client.act([0.3]).item() for _ in range(40)] for client in clients])
    (first, seeded), (again, _), (other, seeded_there) = found
    assert first == again != other
    assert seeded == seeded_there
    assert len(set(seeded)) > 1


def test_scores_that_are_not_finite_give_no_choice(tmp_path):
    train(out=tmp_path, env="CartPole-v1", algo="ppo", steps=10, normalise=False, layer_norm=False, validations=1)
    with served(tmp_path) as (client, _):
        assert client.act([0, 0, 0, 0]).item() in (0, 1)
        with pytest.raises(InputError, match="no finite action"):
            client.act([3e38] * 4)
        with pytest.raises(InputError, match="flatten"):
            client.act({"cart": [0, 0], "pole": [0, 0]})


def test_an_arms_stochastic_policy_is_served_behind_the_envelope_but_not_driven(policy_file, tmp_path):
    path, arms = export(policy_file.parent, tmp_path / "arm.onnx", stochastic=True).policy, TaskVectorEnv(1)
    arms.reset(seed=0)
    with served(path, seed=0) as (client, _):
        first, second = client.decide(arms.state), client.decide(arms.state)
    assert (first.action != second.action).all()
    assert_allclose(first.path.position, arms.control.command(arms.state, first.action)[0].position)
    with pytest.raises(InputError, match="without --stochastic"):
        replay("tests/stored/log-1.mcap", path)
    with pytest.raises(InputError, match="without --stochastic"), Driver("openarm", str(tmp_path / "no"), policy=path):
        pass


def test_a_deterministic_algorithm_or_the_runs_own_file_is_refused(tmp_path, choosing):
    with pytest.raises(InputError, match="--out"):
        export(choosing[0].parent, stochastic=True)
    with pytest.raises(InputError, match="use sac or ppo"):
        exported(tmp_path, "Steer", "td3", 50)
