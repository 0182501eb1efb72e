"""The whole path with default settings, and what its policy does on a lossy line."""

import json
import subprocess
import sys

import pytest

from robopg.drive import drive
from robopg.emulate import Lockstep, judge, reached
from robopg.logs import read_log
from robopg.simulate import evaluate
from robopg.workflows.trial import UNLIKE_THE_MODEL


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    done = subprocess.run(
        [sys.executable, "-m", "robopg", "demo", f"--out={out}", "--json"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return out, json.loads(done.stdout)


def test_the_demo_reaches_its_goals_breaks_no_limit_and_replays(demo):
    out, result = demo
    assert (result["limit_violations"], result["fault"]) == (0, None)
    assert result["success_rate"] >= 0.8  # of ten, in real time: the rates proper are tested below
    assert result["max_action_error"] <= 1e-5
    assert len(read_log(next((out / "logs").iterdir())).episodes) == 10
    assert (out / "report.html").read_text().count("<svg") + (out / "report.html").read_text().count("<img") >= 5


def test_the_default_policy_reaches_95_percent_of_500_unseen_goals(demo):
    assert evaluate(demo[0] / "policy.onnx", episodes=500, seed=1).success_rate >= 0.95


def test_it_still_does_on_an_unlike_arm_with_one_frame_in_a_hundred_lost(demo, tmp_path):
    world = Lockstep("openarm", UNLIKE_THE_MODEL)
    world.inject("lost,size=0.01")
    summary = drive("openarm", world.port, policy=demo[0] / "policy.onnx", episodes=60, clock=world.clock, log=tmp_path)
    record, log = world.record(), read_log(summary.log)
    assert (summary.fault, judge(record, world.arm).violations) == (None, [])
    assert sum(reached(record, log.contract.task, episode.goal, episode.end) for episode in log.episodes) >= 57
