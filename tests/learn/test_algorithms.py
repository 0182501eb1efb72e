"""Every algorithm learns, through the same train, export and eval, and no longer does with its gradient flipped."""

import dataclasses

import gymnasium
import numpy as np
import pytest

from robopg.errors import InputError
from robopg.learn import checkpoint, optimiser, train
from robopg.learn.algorithms import ALGORITHMS
from robopg.learn.presets import with_preset
from robopg.learn.run import LINEAGES, Run
from robopg.policy import Policy
from robopg.simulate import evaluate
from tests.learn.tasks import flipped_adam

ON_POLICY = {"steps": 10_000, "envs": 16, "gamma": 0.7, "learning_rate": 0.01, "initial_deviation": 0.4}
OFF_POLICY = {"steps": 1_200, "envs": 2, "warmup": 200, "gamma": 0.7, "batch": 64, "learning_rate": 0.005}
QUICK = {
    "reinforce": ON_POLICY,
    "qac": ON_POLICY | {"horizon": 4, "steps": 20_000, "gae_lambda": 0.3},
    "a2c": ON_POLICY | {"horizon": 4},
    "a3c": ON_POLICY | {"horizon": 4, "steps": 30_000},
    "ppo": ON_POLICY | {"horizon": 32},
    **dict.fromkeys(["ddpg", "td3", "sac"], OFF_POLICY),
}
LEARNT = -1.0


def score(out, task, algo, **settings):
    """Of the last policy, since there is one validation."""
    env = f"tests.learn.tasks:{task}-v0"
    settings = QUICK[algo] | settings
    result = train(out=out, env=env, algo=algo, hidden=[32], validations=1, **settings)
    assert result.steps == settings["steps"]
    return evaluate(result.policy, env=env, episodes=50).mean_return


def test_every_algorithm_is_tested_here():
    assert QUICK.keys() == ALGORITHMS.keys() == LINEAGES.keys()


@pytest.mark.parametrize("algo", QUICK)
def test_it_learns_continuous_actions_within_their_bounds(tmp_path, algo):
    assert score(tmp_path, "Steer", algo) > LEARNT


@pytest.mark.parametrize("algo", QUICK)
def test_the_same_run_fails_with_the_actors_gradient_flipped(tmp_path, algo, monkeypatch):
    monkeypatch.setenv("FLIP_THE_ACTOR", "1")
    monkeypatch.setattr(optimiser, "_adam", flipped_adam)
    assert score(tmp_path, "Steer", algo) < -3


@pytest.mark.parametrize("algo", ["reinforce", "qac", "a2c", "a3c", "ppo"])
def test_it_learns_discrete_actions_that_do_not_start_at_zero(tmp_path, algo):
    assert score(tmp_path, "Choose", algo) > LEARNT
    assert Policy(tmp_path)(np.array([[0.8], [-0.8]], np.float32)).tolist() == [[-2], [2]]


@pytest.mark.parametrize(
    ("task", "algo", "settings"),
    [
        ("Steer", "reinforce", {"baseline": False, "steps": 20_000}),
        ("Steer", "a2c", {"shared_trunk": True}),
        ("Choose", "ppo", {"shared_trunk": True, "activation": "tanh", "layer_norm": False, "normalise": False}),
        ("Steer", "ppo", {"precision": "bfloat16"}),
        ("Unbounded", "ppo", {}),
        ("HalfBounded", "ppo", {}),
        ("Matrix", "sac", {}),
        ("Matrix", "ppo", {}),
        ("Named", "a2c", {}),
    ],
)
def test_variants_and_other_spaces_learn_too(tmp_path, task, algo, settings):
    assert score(tmp_path, task, algo, **settings) > LEARNT
    (weights,) = checkpoint.load(tmp_path, "latest")[1]
    assert ("critic" in weights) == (algo != "sac" and not settings.keys() & {"shared_trunk", "baseline"})


@pytest.mark.parametrize("preset", ["reach", "general", "paper"])
def test_ddpg_is_td3_with_three_changes_off_and_each_can_be_switched_alone(preset):
    def settings(**given):
        return with_preset({"preset": preset, **given}).model_dump(exclude={"algo"})

    td3, ddpg = settings(algo="td3"), settings(algo="ddpg")
    changes = {name: value for name, value in ddpg.items() if value != td3[name]}
    assert changes == {"twin_critics": False, "actor_every": 1, "target_noise": 0}
    for name, off in changes.items():
        assert settings(algo="td3", **{name: off}) == td3 | {name: off}
        assert settings(algo="ddpg", **{name: td3[name]}) == ddpg | {name: td3[name]}


@pytest.mark.parametrize("preset", ["reach", "general", "paper"])
@pytest.mark.parametrize("algo", QUICK)
def test_every_preset_has_every_algorithm(preset, algo):
    assert with_preset({"preset": preset, "algo": algo}).algo == algo


def test_a3cs_workers_get_the_task_that_the_caller_registered(tmp_path, monkeypatch):
    short = dataclasses.replace(gymnasium.spec("MountainCar-v0"), max_episode_steps=10)
    monkeypatch.setitem(gymnasium.registry, short.id, short)
    (only,) = train(out=tmp_path, env=short.id, algo="a3c", workers=1, steps=2000, validations=1).curve
    assert only.training_return == only.mean_return == -10


def test_all_the_fields_of_a_run_are_settings():
    assert with_preset(Run(algo="td3", tau=0.5).model_dump()).tau == 0.5


@pytest.mark.parametrize("preset", ["general", "paper"])
def test_ppo_has_the_papers_discount_and_lambda(preset):
    run = with_preset({"preset": preset, "algo": "ppo"})
    assert (run.gamma, run.gae_lambda, run.clip) == (0.99, 0.95, 0.2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algo": "sac", "env": "CartPole-v1"}, "Discrete.*Use --algo ppo"),
        ({"algo": "ddpg", "env": "tests.learn.tasks:HalfBounded-v0"}, "with bounds. Use --algo ppo"),
        ({"algo": "ppo", "env": "tests.learn.tasks:Several-v0"}, "MultiDiscrete.*TransformAction"),
        ({"algo": "ppo", "device": "cuda"}, "--device cpu, or sac"),
        ({"algo": "a2c", "clip": 0.1}, "a2c has no clip.*--algo ppo"),
        ({"algo": "ppo", "tau": 0.1}, "--algo ddpg or td3 or sac"),
        ({"algo": "qac", "shared_trunk": True}, "--algo a2c or a3c or ppo"),
        ({"algo": "ppo", "horizon": 65536, "envs": 8192}, "at most"),
    ],
)
def test_an_unsupported_pairing_is_refused_with_what_to_use(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        train(out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
