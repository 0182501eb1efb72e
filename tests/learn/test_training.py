import os
import shutil
import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from robopg.errors import InputError, RobopgError
from robopg.learn import checkpoint, export, graph, loop, train
from robopg.learn.presets import given_settings, with_preset
from robopg.policy import Policy
from robopg.simulate import Score, evaluate

SHORT = {"steps": 1000, "warmup": 320, "validations": 2, "validation_episodes": 4}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("algo", ["sac", "td3"])
def test_it_learns_pendulum_as_well_as_the_published_runs(tmp_path, algo, device):
    """RL Baselines3 Zoo gives −157 for SAC and −152 for TD3 after 20,000 steps; at random it is about −1,200."""
    result = train(out=tmp_path, env="Pendulum-v1", algo=algo, device=device, steps=20_000, validations=4)
    assert result.max_error < 1e-5
    assert evaluate(result.policy, episodes=50).mean_return > -200


@pytest.mark.parametrize("algo", ["sac", "td3"])
def test_a_seed_repeats_a_run_and_another_does_not(tmp_path, algo):
    runs = [train(out=tmp_path / str(index), algo=algo, seed=seed, **SHORT) for index, seed in enumerate([1, 1, 2])]
    first, again, other = (Policy(run.policy) for run in runs)
    assert first.digest == again.digest
    seen = np.ones((1, first.contract.observation_size), np.float32)
    assert (first(seen) != other(seen)).any()
    assert runs[0].steps == 1000


def test_tensorboard_reads_the_curve(tmp_path):
    result = train(out=tmp_path, **SHORT)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in events.Tensors("validation/mean_return")] == [row.steps for row in result.curve]
    assert "loss/critics" in events.Tags()["tensors"]


def test_ctrl_c_keeps_everything_and_resume_goes_on_from_it(tmp_path):
    def interrupt(progress):
        if progress.updates and not sent:
            sent.append(os.kill(os.getpid(), signal.SIGINT))

    sent = []
    with pytest.raises(RobopgError, match=r"SIGINT.*--resume"):
        train(out=tmp_path, report=interrupt, steps=60_000, warmup=320, validation_episodes=2)
    header, (weights, buffer) = checkpoint.load(tmp_path, "latest", "buffer")
    steps = header.progress.steps
    assert buffer["valid"].sum() == steps

    assert train(out=tmp_path, resume=True, steps=steps + 32).steps == steps + 32
    _, (later, longer) = checkpoint.load(tmp_path, "latest", "buffer")
    assert (longer["observation"][: len(buffer["valid"])] == buffer["observation"]).all()
    assert longer["valid"].sum() == steps + 32
    assert later["critics.steps"] == weights["critics.steps"] + 1
    for name in ("log_temperature", "observation.mean", "actor"):
        assert np.abs(later[name] - weights[name]).max() < 0.02
    with pytest.raises(InputError, match="algo = sac"):
        train(out=tmp_path, resume=True, algo="td3")


def test_a_released_checkpoint_goes_on_with_its_whole_buffer(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "stored/checkpoint-1.safetensors", tmp_path / checkpoint.FILE_NAME)
    _, (weights, buffer) = checkpoint.load(tmp_path, "latest", "buffer")
    assert train(out=tmp_path, resume=True, steps=304).steps == 304
    _, (later, ring) = checkpoint.load(tmp_path, "latest", "buffer")
    assert later["critics.steps"] == weights["critics.steps"] + 2
    assert np.abs(later["actor"] - weights["actor"]).max() < 0.01
    assert (ring["observation"][3:] == buffer["observation"][3:]).all()  # the three oldest rows gave way


def test_an_earlier_run_is_never_overwritten(policy_file):
    before = policy_file.read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        train(out=policy_file.parent, **SHORT)
    assert policy_file.read_bytes() == before


def test_two_trainings_cannot_share_a_folder(tmp_path):
    def second(_):
        with pytest.raises(InputError, match="Another training"):
            train(out=tmp_path, **SHORT)
        tried.append(True)

    tried = []
    train(out=tmp_path, report=second, **SHORT)
    assert tried


def test_resume_refuses_an_edited_arm_and_fewer_steps(tmp_path):
    arm = tmp_path / "arm.toml"
    arm.write_text('extends = "fr3"')
    train(out=tmp_path / "run", arm=arm, **SHORT)
    with pytest.raises(InputError, match="steps is the total"):
        train(out=tmp_path / "run", resume=True, arm="FR3", steps=500)
    arm.write_text('extends = "fr3"\nworkspace.tool_speed = 0.2')
    with pytest.raises(InputError, match="not the arm that this run began with"):
        train(out=tmp_path / "run", resume=True, arm=arm)


def test_an_export_does_not_replace_another_policy(policy_file, fr3_policy_file):
    with pytest.raises(InputError, match="holds another policy"):
        export(policy_file.parent, fr3_policy_file)


def test_the_export_is_the_best_actor_not_the_last(tmp_path, monkeypatch):
    seen, actions, returns = np.ones((1, 3), np.float32), [], [1.0, 3.0, 2.0]

    def score(envs, act, episodes, seed):
        actions.append(act(seen))
        return Score(episodes, returns[len(actions) - 1], None)

    monkeypatch.setattr(loop, "score", score)
    policy = Policy(train(out=tmp_path, env="Pendulum-v1", steps=600, hidden=[16], validations=3, warmup=100).policy)
    assert policy(seen) == pytest.approx(actions[1], abs=1e-5)
    assert policy(seen) != pytest.approx(actions[2], abs=1e-3)
    assert policy.contract.origin.steps == 400


def test_an_export_that_differs_from_torch_is_not_written(policy_file, tmp_path, monkeypatch):
    assert export(policy_file.parent, tmp_path / "same.onnx").max_error < 1e-5
    assert (tmp_path / "same.onnx").read_bytes() == policy_file.read_bytes()
    monkeypatch.setattr(graph, "LAYER_NORM_EPSILON", 1e-3)
    with pytest.raises(RobopgError, match="differs"):
        export(policy_file.parent, tmp_path / "wrong.onnx")
    assert not (tmp_path / "wrong.onnx").exists()


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: data[:99_999] + b"rot" + data[100_002:]])
def test_a_damaged_checkpoint_is_named(policy_file, tmp_path, damage):
    (tmp_path / checkpoint.FILE_NAME).write_bytes(damage((policy_file.parent / checkpoint.FILE_NAME).read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        train(out=tmp_path, resume=True)


def test_flags_win_over_the_file_and_the_file_over_the_preset(tmp_path):
    (tmp_path / "my.toml").write_text('extends = "openarm"')
    (tmp_path / "run.toml").write_text(
        'algo = "TD3"\narm = "my.toml"\nseed = 1\ngamma = 0.5\n[randomisation]\nnoise = 2\n'
    )
    run = with_preset(given_settings(tmp_path / "run.toml", {"seed": 7}))
    assert (run.algo, run.seed, run.gamma, run.randomisation.noise, run.envs) == ("td3", 7, 0.5, 2, 32)
    assert run.arm == str(tmp_path / "my.toml")


def test_the_paper_preset_has_the_published_settings():
    run = with_preset({"env": "Pusher-v5", "preset": "paper", "algo": "td3"})
    assert (run.hidden, run.batch, run.envs, run.updates, run.actor_every, run.n_step) == ((256, 256), 256, 1, 1, 2, 1)


class Broken(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), float("nan"), False, False, {}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rat": 0.1}, "Did you mean 'learning_rate'"),
        ({"algo": "dqn"}, "'td3' or 'sac'"),
        ({"preset": "papre"}, "Did you mean 'paper'"),
        ({"env": "Pendulm-v1"}, "Pendulm"),
        ({"env": "Pendulum-v1", "arm": "fr3"}, "takes no arm"),
        ({"env": "Broken-v0"}, "not finite"),
        ({"steps": 0}, "steps"),
        ({"steps": 100, "warmup": 100}, "nothing would be learnt"),
    ],
)
def test_bad_settings_are_named(tmp_path, settings, message, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Broken-v0", Broken, disable_env_checker=True)
    monkeypatch.setitem(gymnasium.registry, "Broken-v0", spec)
    with pytest.raises(RobopgError, match=message):
        train(out=tmp_path, **settings)
    assert not (tmp_path / "policy.onnx").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_never_falls_back_to_the_cpu(tmp_path):
    with pytest.raises(InputError, match="no CUDA GPU"):
        train(out=tmp_path, device="cuda")
