"""Files that a release wrote still mean what they did."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.arm.kinematics import Kinematics
from robopg.learn import export, train
from robopg.offline import replay
from robopg.policy import Policy
from robopg.settings import merged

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


def test_a_stored_arm_file_keeps_every_value_and_its_meaning():
    arm, written = load_arm(STORED / "arm-1.toml"), tomllib.loads((STORED / "arm-1.toml").read_text())
    read = arm.model_dump(mode="json")
    assert merged(read, written) == read
    # Worked by hand: the lift's axis is the base's y, and the tool is 1 cm along that axis and 20 cm out.
    tool = Kinematics(arm).tool(np.array([[0, 0], [0, np.pi / 2], [np.pi / 2, np.pi / 2]]))
    assert tool == pytest.approx(np.array([[0, 0.01, 0.35], [0.2, 0.01, 0.15], [-0.01, 0.2, 0.15]]), abs=1e-6)
    assert np.array(arm.gains()) == pytest.approx(np.array([[12, 9], [0.4, 0.385]]))
    assert arm.inertials().mass == pytest.approx([0.2, 0.35])
