"""Sweeps that really train, in real processes."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from robopg.errors import InputError
from robopg.learn import Run, checkpoint, train
from robopg.policy import Policy
from robopg.simulate import evaluate
from robopg.workflows import compare, sweep
from robopg.workflows.sweeping import child
from tests.workflows.sweeping.clusters import ended, trainings, until

SWEEP = """
arm = "mine.toml"
steps = 640
hidden = [16]
validations = 1
validation_episodes = 2
episodes = 2
seeds = 1
trials = 2

[search]
learning_rate = { low = 1e-4, high = 1e-2, log = true }
"""


def test_a_cluster_that_loses_a_worker_gives_what_this_computer_gives(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # so the arm's path means nothing in a worker's folder
    Path("base.toml").write_text('extends = "openarm"\nname = "mine"')
    Path("mine.toml").write_text('extends = "base.toml"\npayload = 0.25')
    Path("sweep.toml").write_text(SWEEP)
    doomed, said = cluster.worker("doomed"), []
    cluster.worker("spared", OMP_NUM_THREADS="4")
    with ThreadPoolExecutor() as threads:
        running = threads.submit(sweep, "sweep.toml", out="far", cluster=cluster.address, report=said.append)
        until(lambda: cluster.training("doomed") or running.done())
        [training] = trainings(doomed)
        doomed.kill()
        far = running.result()
    near = sweep("sweep.toml", out="near", workers=2)

    assert ended(training)
    assert any("has gone" in line for line in said)
    assert far.trials == near.trials
    assert [trial.failures for trial in far.trials] == [(), ()]
    first, second = (
        [Path(out, f"trial-00{n}/seed-0/policy.onnx").read_bytes() for out in ("far", "near")] for n in (0, 1)
    )
    assert first[0] == first[1] != second[0] == second[1]

    assert far.policy.read_bytes() == (first, second)[far.trial][0]
    arm = Policy(far.policy).contract.control.arm
    assert (arm.name, arm.payload) == ("mine", 0.25)
    assert evaluate("far", episodes=2).mean_return == far.mean_return != far.trials[0].mean_return
    assert len(compare("far", "compare.svg").groups) == 2
    assert checkpoint.load(Path("far/trial-000/seed-0"), "buffer")[1] == [{}]
    assert train(out="far/trial-000/seed-0", resume=True, steps=1100).steps == 1100


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_that_is_stopped_leaves_nothing_running(tmp_path, how):
    (tmp_path / "long.toml").write_text('env = "Pendulum-v1"\nsteps = 1_000_000_000')
    command = [sys.executable, "-m", "robopg", "sweep", tmp_path / "long.toml", f"--out={tmp_path}/out", "--workers=1"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0, env=environment) as process:
        try:
            started = [*until(lambda: trainings(process)), *process.children()]
            sockets = [each for one in [process, *started] for each in one.net_connections()]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            with pytest.raises(InputError, match="Another sweep is using"):
                sweep(tmp_path / "long.toml", out=tmp_path / "out")
        finally:
            os.killpg(process.pid, how)
        said = process.communicate()[1]
    until(lambda: all(map(ended, started)))
    if how == signal.SIGINT:
        assert (process.returncode, said.splitlines()[1:]) == (
            1,
            ["robopg: Stopped. The runs that finished are kept, and the same command goes on."],
        )


def test_a_run_that_diverges_is_an_outcome(tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "rate_at", lambda run, step: 1e30)
    settings = {"env": "Pendulum-v1", "algo": "a2c", "hidden": [4], "steps": 2000}
    outcome = child.trained(tmp_path, settings, episodes=1)
    assert outcome.status == "diverged"
    assert str(tmp_path) not in outcome.message
