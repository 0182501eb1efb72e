"""Policies that were really trained in somebody else's environment, from there to the emulated arm."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from typer.testing import CliRunner

from robopg.adopting import MismatchError, adopt
from robopg.arm.kinematics import Kinematics
from robopg.cli import app
from robopg.learn import train
from robopg.offline import replay
from robopg.policy import Policy
from tests.adopting.elbow_env import MIDDLE
from tests.docs.blocks import block_with
from tests.drive.bench import Bench

PAGE, ENV = "docs/adopting.md", "tests.adopting.elbow_env:Elbow-v0"
GOALS = [(0.4, -0.25, -0.18), (0.36, -0.21, -0.24)]
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning", "ignore:.*render"
)


@pytest.fixture(autouse=True)
def contract(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("contract.toml").write_text(block_with(PAGE, "# contract.toml").text)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def assert_it_drives(policy):
    bench = Bench("openarm", Path("logs"), at_home=False, policy=policy)
    summary = bench.run(episodes=None, goals=GOALS)
    assert (summary.success_rate, summary.fault, summary.parked) == (1, None, True)
    assert (bench.verdict.torque_was_on, bench.verdict.violations) == (True, [])
    tool = Kinematics(bench.arm).tool(bench.record.position)  # the emulator's truth, not the driver's measurement
    still = np.abs(bench.record.velocity).max(axis=1) < 0.1
    for goal in GOALS:
        assert np.linalg.norm(tool[still] - goal, axis=1).min() < 0.025 < np.linalg.norm(tool[0] - goal)
    assert replay(summary.log, policy).max_action_error < 1e-5


def test_a_policy_of_stable_baselines3_is_adopted_and_driven():
    envs = VecNormalize(make_vec_env("Elbow-v0", 16, seed=0), norm_reward=False)
    settings = {
        "n_steps": 32,
        "batch_size": 128,
        "n_epochs": 6,
        "gamma": 0.3,
        "learning_rate": lambda left: 5e-3 * left,
    }
    model = PPO("MlpPolicy", envs, seed=0, policy_kwargs={"net_arch": [32], "log_std_init": -1.5}, **settings)
    model.learn(16_000)
    plain = Path("contract.toml").read_text()
    exec(block_with(PAGE, "import torch").text, {"model": model, "envs": envs})
    words = shlex.split(block_with(PAGE, "robopg adopt").text.replace("elbow_env", "tests.adopting.elbow_env"))
    done = CliRunner().invoke(app, [*words[1:], "--json"], catch_exceptions=False)
    result = json.loads(done.stdout)
    assert result["env_distance"] < 0.02
    assert result["success_rate"] >= 0.6
    assert_it_drives("policy.onnx")

    position, velocity, last = np.random.default_rng(0).normal(0, 0.5, (3, 100, 7))
    goal, order, signs = np.linspace(*GOALS, 100), [3, 0, 1], np.array([-1, 1, 1])
    theirs = position[:, order] * signs - MIDDLE, velocity[:, order] * signs / 10, goal + np.eye(3)[2], last[:, order]
    expected = model.predict(envs.normalize_obs(np.hstack(theirs)), deterministic=True)[0]
    actions = Policy("policy.onnx")(np.hstack([position, velocity, goal, last]).astype(np.float32))
    assert actions[:, order] == pytest.approx(expected, abs=1e-4)

    Path("forgetful.toml").write_text(plain)
    with pytest.raises(MismatchError, match="normaliser that the contract lacks"):
        adopt("model.onnx", "forgetful.toml", "other.onnx", env=ENV)


def test_a_policy_of_train_env_is_adopted_and_driven():
    settings = {"hidden": [32], "gamma": 0.3, "learning_rate": 5e-3, "validations": 1, "validation_episodes": 2}
    train(env=ENV, algo="sac", steps=3000, warmup=300, out="run", **settings)
    adoption = adopt("run", "contract.toml", "policy.onnx", env=ENV)
    assert adoption.success_rate >= 0.6
    assert_it_drives(adoption.policy)
