"""Files that a release wrote still mean what they did."""

import shutil
from pathlib import Path

import numpy as np

from robopg.learn import export, train
from robopg.offline import replay
from robopg.policy import Policy

STORED = Path(__file__).with_name("stored")


def test_a_released_policy_gives_the_actions_of_its_released_log():
    result = replay(STORED / "log-1.mcap", STORED / "policy-1.onnx")
    assert result.same_policy
    assert result.decisions >= 140
    assert result.max_action_error <= 1e-5


def test_a_stored_on_policy_run_gives_its_stored_stochastic_policy_and_goes_on(tmp_path):
    shutil.copy(STORED / "checkpoint-2.safetensors", tmp_path / "checkpoint.safetensors")
    again = export(tmp_path, tmp_path / "again.onnx", stochastic=True).policy
    seen = np.random.default_rng(0).normal(0, 0.1, (200, 4)).astype(np.float32)
    assert (Policy(again, seed=0)(seen) == Policy(STORED / "policy-2.onnx", seed=0)(seen)).all()
    assert train(out=tmp_path, resume=True, steps=12_100).best.mean_return > 100  # untrained, it is about 10
