"""The commands as processes, on a pty."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from robopg.bringup import calibrate
from robopg.emulate import Hand, emulate
from tests.bringup.person import motors, variant


@pytest.fixture
def port(tmp_path):
    ready, stop, verdicts = threading.Event(), threading.Event(), []
    link = tmp_path / "tty"
    thread = threading.Thread(target=lambda: verdicts.append(emulate("openarm", link, ready=ready.set, stop=stop)))
    thread.start()
    assert ready.wait(60)
    yield link
    stop.set()
    thread.join()
    assert not verdicts[0].torque_was_on


def robopg(*arguments, typed=""):
    command = [sys.executable, "-m", "robopg", *map(str, arguments)]
    return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)


def test_check_passes_a_sound_arm_and_fails_a_wrong_file(port, tmp_path):
    arm = tmp_path / "my.toml"
    arm.write_text('extends = "openarm"\nrate = 20\n')  # a loaded machine must not pass for a slow adapter
    done = robopg("check", "--arm", arm, "--port", port, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["ok"]) == (0, True), result["problems"]
    assert [joint["id"] for joint in result["joints"]] == [1, 2, 3, 4, 5, 6, 7]

    arm.write_text('extends = "openarm"\njoints.joint7.motor.id = 9\n')
    done = robopg("check", "--arm", arm, "--port", port)
    assert done.returncode == 1
    assert "problem: joint7, id 9, did not answer. Not in the arm file: id 7" in done.stdout


def test_calibrate_prompts_and_stops_when_input_ends(port, tmp_path):
    done = robopg("calibrate", "--arm", "openarm", "--port", port, "--out", tmp_path / "my.toml", typed="\n")
    assert done.returncode == 1
    assert done.stderr.startswith("Put the arm in its rest pose.")
    assert done.stderr.splitlines()[-1].startswith("robopg: Input ended, so nothing was written.")
    assert not (tmp_path / "my.toml").exists()


def test_an_emulated_arm_is_calibrated_by_an_emulated_hand(tmp_path):
    joints = motors(elbow_flex={"sign": -1, "offset": 0.2})
    real, link = variant("so101", joints=joints, gripper={"motor": {"sign": -1}}), str(tmp_path / "tty")
    hand, ready, stop = Hand(real), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(emulate, real, link, hand=hand, ready=ready.set, stop=stop)
        try:
            assert ready.wait(60)
            found = calibrate("so101", link, tmp_path / "my.toml", ask=hand).arm
        finally:
            stop.set()
    assert [*found.column("motor.sign"), found.gripper.motor.sign] == [1, 1, -1, 1, 1, -1]
    assert found.column("motor.offset") == pytest.approx(real.column("motor.offset"), abs=0.005)
