"""Files that a release wrote still mean what they did."""

from pathlib import Path

from robopg.offline import replay

STORED = Path(__file__).with_name("stored")


def test_a_released_policy_gives_the_actions_of_its_released_log():
    result = replay(STORED / "log-1.mcap", STORED / "policy-1.onnx")
    assert result.same_policy
    assert result.decisions >= 140
    assert result.max_action_error <= 1e-5
