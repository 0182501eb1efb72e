"""The fault table's rows for the driver's own process: real signals, a real pty and a real full disk, on every bus."""

import json
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.emulate import emulate, read_record
from robopg.logs import log_files, read_log
from tests.drive.bench import assert_holding


@contextmanager
def driving(arm_file, policy, folder, *flags):
    """`robopg drive` from its first job on. Afterwards the result has the emulator's record and verdict."""
    arm, ready, stop, run = load_arm(arm_file), threading.Event(), threading.Event(), SimpleNamespace()

    def emulator():
        settings = {"record": folder / "record.npz", "pose": arm.column("home"), "ready": ready.set, "stop": stop}
        run.verdict = emulate(arm, folder / "port", **settings)

    thread = threading.Thread(target=emulator)
    thread.start()
    command = [
        "drive",
        f"--arm={arm_file}",
        f"--port={folder / 'port'}",
        f"--policy={policy}",
        f"--log={folder / 'logs'}",
    ]
    try:
        assert ready.wait(60)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-m", "robopg", *command, "--yes", "--json", *flags], **pipes) as child:
            try:
                said = []
                assert any(said.append(line) or line.startswith("running") for line in child.stderr), said
                run.process = child
                yield run
                run.out, run.err = child.communicate(timeout=60)
            finally:
                child.kill()
        time.sleep(1.0)
    finally:
        stop.set()
        thread.join()
    run.arm, run.record = arm, read_record(folder / "record.npz")
    run.log = read_log(log_files(folder / "logs")[0])


def strike_at_full_speed(run, number):
    time.sleep(0.35)
    run.struck = time.monotonic()
    run.process.send_signal(number)


def travel_after_the_blow(run, seconds=1.0):
    record, limit = run.record, run.arm.joints["joint1"].limits.speed
    assert record.velocity[record.time < run.struck, 0].max() > 0.9 * limit
    after = record.position[(record.time >= run.struck) & (record.time < run.struck + seconds)]
    return np.abs(after - after[0]).max()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_brakes_and_leaves_the_arm_holding(arm_file, runner, tmp_path, name):
    with driving(arm_file, runner, tmp_path) as run:
        strike_at_full_speed(run, getattr(signal, name))
    assert (run.process.returncode, json.loads(run.out)["fault"]) == (1, f"Stopped by {name}.")
    assert "Traceback" not in run.err
    assert run.verdict.violations == []
    assert_holding(run.record, run.arm)
    assert travel_after_the_blow(run) > 0.1  # it braked, and did not just stop commanding
    assert not run.log.cut_short
    # Counted in the driver's ticks, which a busy test machine cannot stretch.
    stopping = next(event.time for event in run.log.events if event.state == "stopping")
    ticks = run.log.ticks
    assert (ticks.sequence[ticks.time >= stopping] == -1).all()
    assert (
        ticks.command.acceleration[ticks.time >= stopping, 0][0]
        < ticks.command.acceleration[ticks.time < stopping, 0][-1]
    )


def test_a_killed_driver_leaves_the_arm_holding_and_the_log_readable(arm_file, runner, tmp_path):
    with driving(arm_file, runner, tmp_path) as run:
        strike_at_full_speed(run, signal.SIGKILL)
    assert run.verdict.violations == []
    assert_holding(run.record, run.arm)
    assert travel_after_the_blow(run) < 0.3
    assert run.log.cut_short
    assert len(run.log.ticks.time) > 50


def test_a_suspended_driver_leaves_the_arm_holding_and_goes_on_when_resumed(arm_file, runner, tmp_path):
    with driving(arm_file, runner, tmp_path) as run:
        strike_at_full_speed(run, signal.SIGSTOP)
        time.sleep(1.0)
        run.process.send_signal(signal.SIGCONT)
    summary = json.loads(run.out)
    assert (summary["fault"], summary["parked"], run.verdict.violations) == (None, True, [])
    assert summary["missed_ticks"] > 150
    assert travel_after_the_blow(run, 0.95) < 0.3


def test_a_full_disk_is_a_fault_that_holds_and_keeps_the_log(arm_file, runner, tmp_path):
    with driving(arm_file, runner, tmp_path) as run:
        size = log_files(tmp_path / "logs")[0].stat().st_size
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (size + 100, size + 100))
    assert "Cannot write" in json.loads(run.out)["fault"]
    assert run.verdict.violations == []
    assert_holding(run.record, run.arm)
    assert len(run.log.ticks.time) > 50
