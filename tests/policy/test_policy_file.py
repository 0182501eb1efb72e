import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.arm import load_arm
from robopg.errors import InputError
from robopg.policy import Contract, Policy
from tests.bus.rig import changed
from tests.policy.gpu import needs_gpu


@pytest.mark.parametrize("batch", [1, 3, 1000])
def test_it_runs_in_plain_onnx_runtime_at_any_batch_size(policy_file, batch):
    session = onnxruntime.InferenceSession(policy_file)
    contract = json.loads(session.get_modelmeta().custom_metadata_map["robopg.contract"])
    observation = np.random.default_rng(0).normal(0, 100, (batch, contract["observation_size"])).astype(np.float32)
    (action,) = session.run(["action"], {"observation": observation})
    assert action.shape == (batch, 7)
    assert 0.01 < np.abs(action).max() <= 1


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_bound_buffers_give_a_plain_runs_actions_and_never_change_an_earlier_one(policy_file, device):
    policy, rng = Policy(policy_file, device), np.random.default_rng(0)
    plain = onnxruntime.InferenceSession(policy_file, providers=["CPUExecutionProvider"])
    sizes = [1, 1, 3, 3, *range(100), 1, 1000]
    batches = [rng.normal(0, 1, (policy.contract.observation_size, size)).astype(np.float32).T for size in sizes]
    with ThreadPoolExecutor(2) as threads:
        actions = list(threads.map(policy, batches))
    for batch, action in zip(batches, actions, strict=True):
        np.testing.assert_allclose(action, plain.run(None, {"observation": batch.copy()})[0], rtol=0, atol=1e-5)
    with pytest.raises(InputError, match=r"not \(3, 1\)"):
        policy(np.zeros((3, 1), np.float32))


def test_onnx_own_checker_accepts_it_and_reads_the_checksum_as_metadata(policy_file):
    model = onnx.load(policy_file)
    onnx.checker.check_model(model, full_check=True)
    assert {entry.key: entry.value for entry in model.metadata_props}["robopg.sha256"] == Policy(policy_file).digest


@settings(derandomize=True, deadline=None, database=None)
@given(where=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_any_flipped_bit_or_lost_end_is_noticed(policy_file, tmp_path_factory, where, bit, cut):
    data = bytearray(policy_file.read_bytes())
    index = int(where * len(data))
    data[index] ^= 1 << bit
    damaged = tmp_path_factory.getbasetemp() / "damaged.onnx"
    damaged.write_bytes(data[:index] if cut else data)
    with pytest.raises(InputError, match="damaged"):
        Policy(damaged)


def test_a_contract_from_a_later_release_says_to_upgrade():
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Contract.parse_json('{"format": 99, "new": 1}', "policy.onnx")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": 250}, "200 Hz, not 250 Hz"),
        ({"tool": [0, 0, -0.2]}, "its tool is at"),
        ({"joints": {"joint3": {"link": {"axis": [0, 0, 1]}}}}, "joint3 has axis"),
        ({"joints": {"joint4": {"link": {"position": [0, 0, -0.155]}}}}, "joint4 has position"),
    ],
)
def test_an_arm_of_other_kinematics_or_timing_is_refused(policy_file, change, message):
    with pytest.raises(InputError, match=message):
        Policy(policy_file).contract.on_arm(changed(load_arm("openarm"), **change))


def test_joints_in_another_order_are_refused(policy_file):
    arm = load_arm("openarm")
    with pytest.raises(InputError, match="its joints are joint1"):
        Policy(policy_file).contract.on_arm(arm.model_copy(update={"joints": dict(reversed(arm.joints.items()))}))


def test_the_tighter_limit_wins_and_calibration_stays_the_arms(policy_file):
    limits = {"speed": 0.5, "acceleration": 50, "upper": 1.0, "lower": -3, "margin": 0.05}
    joints = {"joint1": {"limits": limits, "motor": {"offset": 0.3}, "kp": 90}}
    arm = Policy(policy_file).contract.on_arm(changed(load_arm("openarm"), joints=joints, workspace={"tool_speed": 9}))
    joint = arm.joints["joint1"]
    assert (joint.limits.speed, joint.limits.acceleration, arm.workspace.tool_speed) == (0.5, 6, 1.5)
    assert (joint.limits.lowest_command, joint.limits.highest_command) == pytest.approx((-1.2963, 0.95))
    assert (joint.motor.offset, joint.kp) == (0.3, 90)


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("robopg.drive", "torch onnxruntime mujoco gymnasium grpc"),
        ("robopg.serve", "torch mujoco gymnasium onnx grpc"),
        ("robopg.cli", "numpy grpc pydantic"),
    ],
)
def test_each_role_imports_only_what_its_extra_installs(module, absent):
    code = f"import sys, {module}; print(*[name for name in {absent.split()} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
