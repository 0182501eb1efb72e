"""Killing, resuming and diverging, with real processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import torch

from robopg.errors import InputError, RobopgError
from robopg.learn import Run, checkpoint, export, train
from robopg.learn.divergence import CriticWatch
from robopg.policy import Policy

STEER = "tests.learn.tasks:Steer-v0"
SMALL = {"env": STEER, "hidden": [32], "validations": 1}


def saved_steps(out):
    with suppress(InputError):
        return checkpoint.load(out)[0].progress.steps
    return 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def endless(out, algo, *settings):
    """A run that spends much of its time writing checkpoints."""
    flags = [f"--set={each}" for each in ("hidden=[32]", "gamma=0.7", "save_every=0.01", *settings)]
    command = [sys.executable, "-m", "robopg", "train", f"--env={STEER}", f"--algo={algo}", f"--out={out}", *flags]
    with subprocess.Popen([*command, "--steps=1000000000"], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def children(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def ended(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    return True


@pytest.mark.parametrize(
    ("algo", "steps", "settings"),
    [
        ("sac", 1500, ["warmup=200", "batch=64", "learning_rate=0.005"]),
        ("ppo", 12_000, ["horizon=64", "initial_deviation=0.4", "learning_rate=0.005"]),
        ("a3c", 20_000, ["horizon=8", "initial_deviation=0.4", "learning_rate=0.005"]),
    ],
)
def test_after_kill_9_a_run_goes_on_with_no_dip(tmp_path, algo, steps, settings):
    with endless(tmp_path, algo, *settings) as process:
        wait_until(lambda: saved_steps(tmp_path) > steps)
        workers = children(process)
    assert len(workers) == (2 if algo == "a3c" else 0)
    wait_until(lambda: all(map(ended, workers)))

    header, (before,) = checkpoint.load(tmp_path, "latest")
    result = train(out=tmp_path, resume=True, env=STEER, steps=header.progress.steps + steps // 2)
    assert result.curve
    assert min(validation.mean_return for validation in result.curve) > -1  # untrained, it is −3.75
    (after,) = checkpoint.load(tmp_path, "latest")[1]
    assert after["actor.steps"] > before["actor.steps"] > 0
    assert after["observation.count"] > before["observation.count"] > 0


def test_a_signal_to_all_of_a3cs_processes_saves_the_run_and_ends_them(tmp_path):
    with endless(tmp_path, "a3c", "workers=1") as process:
        wait_until(lambda: saved_steps(tmp_path))
        for pid in (workers := children(process)):
            os.kill(pid, signal.SIGTERM)
        later = saved_steps(tmp_path) + 5000
        wait_until(lambda: saved_steps(tmp_path) > later)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert f"Stopped by SIGINT at step {saved_steps(tmp_path)}." in said
    assert all(map(ended, workers))


def test_a_lost_worker_stops_the_run_at_its_last_checkpoint(tmp_path):
    with endless(tmp_path, "a3c") as process:
        wait_until(lambda: saved_steps(tmp_path))
        os.kill(children(process)[1], signal.SIGKILL)
        said = process.communicate()[1]
    assert process.returncode == 1
    assert f"status -9. The last good checkpoint, with the weights of step {saved_steps(tmp_path):,}" in said


@pytest.mark.parametrize("algo", ["sac", "ppo"])
def test_the_checkpoints_random_state_decides_what_follows(tmp_path, algo):
    train(out=tmp_path, algo=algo, steps=400, **SMALL)
    header, groups = checkpoint.load(tmp_path, "latest", "best", "buffer", "probe")

    def resumed(header):
        checkpoint.save(tmp_path, header, dict(zip(("latest", "best", "buffer", "probe"), groups, strict=True)))
        train(out=tmp_path, resume=True, env=STEER, steps=500)
        return checkpoint.load(tmp_path, "latest")[1][0]["actor"]

    first = resumed(header)
    assert (first == resumed(header)).all()
    assert (first != resumed(header.at(header.progress, np.random.default_rng(1)))).any()


@pytest.mark.parametrize("algo", ["reinforce", "qac", "a2c", "ppo"])
def test_a_seed_repeats_an_on_policy_run_on_any_number_of_cores(tmp_path, algo):
    runs, threads = [], torch.get_num_threads()
    for seed, cores in (1, 1), (1, 2), (2, threads):
        torch.set_num_threads(cores)
        runs.append(train(out=tmp_path / str(len(runs)), algo=algo, seed=seed, steps=300, **SMALL))
    first, again, other = (Policy(run.policy)(np.ones((1, 1), np.float32)) for run in runs)
    assert first == again != other


def test_critics_that_run_away_stop_the_run_with_the_cause_and_the_last_good_weights(tmp_path, monkeypatch):
    train(out=tmp_path, algo="ddpg", steps=150, gamma=0.5, **SMALL)
    (good,) = checkpoint.load(tmp_path, "latest")[1]
    with monkeypatch.context() as patch:
        patch.setattr(Run, "rate_at", lambda run, step: 1e6)  # enough for the last bias alone
        with pytest.raises(RobopgError, match=r"diverged at step .*the critics are off by.*weights of step 150"):
            train(out=tmp_path, resume=True, env=STEER, steps=600, save_every=1e-6)
    assert (checkpoint.load(tmp_path, "latest")[1][0]["critics"] == good["critics"]).all()
    assert train(out=tmp_path, resume=True, env=STEER, steps=200, learning_rate=1e-3).steps == 200


def test_a_late_divergence_goes_back_to_recent_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "rate_at", lambda run, step: 1e-3 if step < 5000 else 1e30)
    with pytest.raises(RobopgError, match=r"diverged at step 5,.*weights of step [1-4],"):
        train(out=tmp_path, algo="a2c", envs=4, steps=10_000, **SMALL)
    assert export(tmp_path).max_error < 1e-4


def test_a_critics_error_from_its_untrained_start_is_no_divergence():
    watch = CriticWatch(0.99)
    assert [watch.sound(error**2, 0) for error in (1e8, 1e7, 1e10)] == [True, True, False]


@pytest.mark.parametrize("algo", ["a2c", "a3c"])
def test_a_loss_that_is_not_finite_is_named(tmp_path, algo):
    with pytest.raises(RobopgError, match=r"(the loss of the \w+ is nan|an action is not finite).*weights of step 0"):
        train(out=tmp_path, algo=algo, steps=500, initial_deviation=1e-44, **SMALL)


def test_a_spoilt_environment_leaves_a_checkpoint_that_resumes(tmp_path):
    env = "tests.learn.tasks:Spoiling-v0"
    with pytest.raises(RobopgError, match=r"reward that is not finite at step.*last good checkpoint"):
        train(out=tmp_path, env=env, algo="a2c", envs=1, steps=4000, validation_episodes=1)
    steps = saved_steps(tmp_path) + 50
    assert train(out=tmp_path, env=env, resume=True, steps=steps).steps == steps
