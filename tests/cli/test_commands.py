"""The installed command, as processes."""

import json
import os
import pty
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from robopg.emulate import Kind, read_record
from robopg.workflows.processes import running

ROBOPG = str(Path(sys.executable).with_name("robopg"))
ARMS = Path(__file__).parents[1] / "arms"


def robopg(*arguments):
    return subprocess.run([ROBOPG, *map(str, arguments)], capture_output=True, text=True, stdin=subprocess.DEVNULL)


def result(*arguments):
    done = robopg(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_mistake_gives_one_line_and_torque_never_goes_on(tmp_path, policy_file, fr3_policy_file, gym_policy_file):
    damaged, run, port = tmp_path / "damaged.onnx", tmp_path / "run.toml", tmp_path / "port"
    damaged.write_bytes(policy_file.read_bytes()[:5000] + b"rot" + policy_file.read_bytes()[5003:])
    run.write_text("lerning_rate = 0.1")
    (tmp_path / "arm.toml").write_text('extends = "openarm"\njoints.joint1.limits.spede = 1')
    drive = ["drive", "--arm=openarm", f"--port={port}", f"--policy={policy_file}", "--yes"]
    with (
        running("emulate", f"--link={port}", f"--record={tmp_path / 'record.npz'}"),
        running("serve", fr3_policy_file, "--listen=0") as other_arms_server,
        socket.create_server(("127.0.0.1", 0)) as taken,
    ):
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        for arguments, words in [
            ([*drive, f"--policy={fr3_policy_file}"], "trained for fr3 and does not fit openarm"),
            ([*drive[:3], "--yes", f"--server={other_arms_server.address}"], "does not fit openarm"),
            ([*drive, f"--policy={gym_policy_file}"], "can only be served"),
            ([*drive, f"--policy={damaged}"], "damaged"),
            ([*drive, f"--port={tmp_path / 'nowhere'}"], "nowhere"),
            ([*drive, f"--arm={tmp_path / 'arm.toml'}"], "Did you mean 'speed'"),
            ([*drive, "--goal=30,10,0"], "outside the region"),
            ([*drive, "--goal=0,3,0,1,0"], "x,y,z"),
            ([*drive, f"--log={run}"], "run.toml"),
            ([*drive, "--wait", f"--listen={address}"], "already in use"),
            ([*drive, "--episods=1"], "--episodes"),
            (drive[:-1], "--yes"),
            (["serve", damaged], "damaged"),
            (["serve", policy_file, f"--listen={address}"], "already in use"),
            (["train", run, f"--out={tmp_path / 'out'}"], "Did you mean 'learning_rate'"),
            (["train", "--set=gama=0.9", f"--out={tmp_path / 'out'}"], "Did you mean 'gamma'"),
            (["export", tmp_path], "not a training run"),
            (["eval", tmp_path / "missing\n.onnx"], "No such file"),
            (["emulate", f"--link={run}"], "run.toml"),
            (["replay", run, f"--policy={policy_file}"], "run.toml"),
        ]:
            done = robopg(*arguments)
            assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), (arguments, done.stderr)
            assert words in done.stderr
    assert not (read_record(tmp_path / "record.npz").events["kind"] == Kind.ENABLE).any()


def test_train_export_and_eval_print_their_keys(tmp_path):
    trained = result(
        "train", "--arm=fr3", "--algo=td3", "--steps=700", "--set", "validation_episodes=2", f"--out={tmp_path}"
    )
    assert (trained["steps"], trained["seconds"] > 0) == (700, True)
    assert result("export", tmp_path, f"--out={tmp_path / 'copy.onnx'}")["max_error"] < 1e-5
    score = result("eval", tmp_path / "copy.onnx", "--episodes=3", "--seed=1")
    assert (score["success_rate"], score["mean_return"] < 0) == (0, True)


def test_a_waiting_driver_takes_orders_from_tell(tmp_path, seeker):
    port = f"{tmp_path / 'port'}"
    with (
        running("emulate", f"--link={port}"),
        running(
            "drive", "--arm=openarm", f"--port={port}", f"--policy={seeker}", "--wait", "--listen=0", "--yes"
        ) as drive,
    ):
        assert result("tell", "reach", "0.35, -0.3, 0", f"--driver={drive.address}")["outcome"] == "reached"
        assert robopg("tell", "reach", "-0.3,0,0", f"--driver={drive.address}").returncode == 2
        result("tell", "park", f"--driver={drive.address}")
        assert drive.process.wait(60) == 0


def test_on_a_terminal_it_asks_first_and_then_shows_the_joints(tmp_path, seeker):
    ours, theirs = pty.openpty()
    command = [ROBOPG, "drive", "--arm=openarm", f"--port={tmp_path / 'port'}", f"--policy={seeker}", "--episodes=0"]
    terminal = {
        "stdin": theirs,
        "stdout": theirs,
        "stderr": theirs,
        "env": os.environ | {"TERM": "xterm", "COLUMNS": "100"},
    }
    with running("emulate", f"--link={tmp_path / 'port'}"), subprocess.Popen(command, **terminal) as child:
        os.close(theirs)
        os.write(ours, b"y\n")
        screen = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    assert child.returncode == 0
    for words in ("[y/N]", "HOMING", "joint7", "missed", "parked: True"):
        assert words in screen.decode()


@pytest.mark.parametrize("arm", ["dynamixel", "feetech"])
def test_check_scans_an_emulated_chain_over_a_pty(tmp_path, arm):
    with running("emulate", f"--arm={ARMS / arm}.toml", f"--link={tmp_path / 'port'}"):
        found = json.loads(robopg("check", f"--arm={ARMS / arm}.toml", f"--port={tmp_path / 'port'}", "--json").stdout)
    assert len(found["joints"]) == 7
    assert found["round_trip"] is not None


def test_ctrl_c_ends_a_command_with_a_word_and_status_1(tmp_path):
    (tmp_path / "task.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)")
    done = robopg("eval", Path(__file__).parents[1] / "stored/policy-1.onnx", "--task", f"{tmp_path}/task.py:Any")
    assert (done.returncode, done.stderr) == (1, "robopg: Stopped.\n")
