import numpy as np
import pytest

from robopg.arm import Arm, load_arm
from robopg.control.state import Command
from robopg.errors import InputError
from robopg.offline import replay
from robopg.settings import merged
from tests.logs.recording import ARM, record_reaches, recorder, state_at, write_policy

HOME = ARM.column("home")
STILL = np.zeros((1, 7), np.float32)


@pytest.fixture
def policy(tmp_path):
    return write_policy(tmp_path / "policy.onnx")


def decisions(folder, *pairs):
    with recorder(folder) as log:
        for sequence, (state, action) in enumerate(pairs):
            log.decision(0.0, sequence=sequence, episode=0, state=state, action=action, latency=None)
    return log.path


def moving(speed):
    return state_at(HOME, Command(HOME[None], speed * np.eye(1, 7), np.zeros((1, 7))))


def test_our_own_log_replays_without_its_late_decisions(tmp_path, policy):
    result = replay(record_reaches(tmp_path, policy, late={3, 4, 70}), policy)
    assert result.max_action_error <= 1e-5
    assert (result.decisions, result.skipped, result.same_policy) == (97, 0, True)


def test_a_folder_is_replayed_whole_and_another_policy_shows_by_how_much_it_differs(tmp_path, policy):
    other = write_policy(tmp_path / "other.onnx", bias=[0.25, 0, 0, 0, 0, 0, 0])
    record_reaches(tmp_path, policy, episodes=1, decisions=10)
    decisions(tmp_path)
    record_reaches(tmp_path, other, episodes=1, decisions=30)
    result = replay(tmp_path, other)
    assert (result.decisions, result.same_policy) == (40, False)
    assert result.max_action_error == pytest.approx(0.25, abs=1e-6)
    assert result.rms_action_error == pytest.approx(0.25 * (10 / (40 * 7)) ** 0.5, abs=1e-6)


def test_every_batch_of_a_long_log_counts(tmp_path):
    log = decisions(tmp_path, *[(state_at(HOME), STILL)] * 4999, (state_at(HOME), STILL + 0.5))
    result = replay(log, write_policy(tmp_path / "still.onnx", gain=0))
    assert (result.decisions, result.max_action_error) == (5000, 0.5)


def test_clipped_is_the_share_of_speeds_not_delivered_within_the_period(tmp_path):
    # From rest, 20 ms at 6 rad/s² cannot give full speed, but easily gives a ten-thousandth of it.
    eager = write_policy(tmp_path / "eager.onnx", gain=0, bias=[1, 1, 0.01, 0, 0, 0, 0])
    assert replay(decisions(tmp_path, (state_at(HOME), STILL)), eager).clipped_fraction == 2 / 7


def test_a_policy_that_gives_nan_is_as_wrong_as_can_be(tmp_path):
    result = replay(decisions(tmp_path, (state_at(HOME), STILL)), write_policy(tmp_path / "nan.onnx", bias=np.nan))
    assert (result.max_action_error, result.clipped_fraction) == (2, 1)


def test_a_log_with_no_usable_answer_is_an_error(tmp_path, policy):
    with pytest.raises(InputError, match="answered no request"):
        replay(decisions(tmp_path, (state_at(HOME), None), (state_at(HOME), STILL * np.nan)), policy)


@pytest.mark.parametrize("speed", [1e12, np.nan])
def test_a_command_that_could_never_brake_does_not_reach_the_envelope(tmp_path, policy, speed):
    with pytest.raises(InputError, match="command in decision 1 is outside openarm's limits"):
        replay(decisions(tmp_path, (moving(0), STILL), (moving(speed), STILL)), policy)


def test_motion_beyond_a_slower_policys_limits_is_counted_apart(tmp_path):
    slow_arm = Arm.parse(merged(ARM.model_dump(), {"joints": {"joint1": {"limits": {"speed": 0.5}}}}), "slow")
    slow = write_policy(tmp_path / "slow.onnx", arm=slow_arm)
    result = replay(decisions(tmp_path, (moving(0.4), STILL), (moving(0.6), STILL), (moving(0.7), STILL)), slow)
    assert (result.decisions, result.skipped) == (1, 2)
    with pytest.raises(InputError, match="outside this policy's limits"):
        replay(decisions(tmp_path, (moving(0.6), STILL)), slow)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"arm": load_arm("fr3")}, "trained for fr3 and does not fit openarm"),
        ({"inputs": ("goal", "cup")}, r"needs the inputs \['cup'\]"),
    ],
)
def test_a_policy_that_does_not_fit_the_log_is_refused(tmp_path, terms, message):
    with pytest.raises(InputError, match=message):
        replay(decisions(tmp_path, (state_at(HOME), STILL)), write_policy(tmp_path / "other.onnx", **terms))


def test_a_trained_policy_replays_in_batches_as_it_ran_one_state_at_a_time(tmp_path, policy_file, policy):
    log = record_reaches(tmp_path, policy_file)
    assert replay(log, policy_file).max_action_error <= 1e-5
    assert replay(log, policy).max_action_error > 0.1


def test_a_policy_with_no_arm_is_refused(tmp_path, gym_policy_file):
    with pytest.raises(InputError, match="trained on Pendulum-v1, not on an arm"):
        replay(decisions(tmp_path, (state_at(HOME), STILL)), gym_policy_file)
