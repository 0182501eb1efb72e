"""The fault table's rows for the server: real processes and sockets, on every bus."""

import signal
import time
from contextlib import ExitStack

import numpy as np
import pytest

from robopg.drive.pilot import PATIENCE
from robopg.workflows.processes import running
from tests.drive.bench import CRUISING
from tests.drive.rogue import rogue_server


def patient(bench, seconds):
    """Emulated time stands still while a reply is due, so that a busy test machine makes none late. It ends after
    `seconds`, and then runs free."""
    stream, until = bench.driver._source.actions, [True]
    poll = stream.poll

    def wait(sequence):
        for _ in range(2000 if until[0] else 0):
            if poll(sequence):
                break
            time.sleep(0.001)
        return poll(sequence)

    stream.poll = wait
    bench.at(seconds, lambda: until.__setitem__(0, False))
    return until


def first_missed_deadline(bench):
    decisions = bench.log.decisions
    asked = decisions.time[~np.isfinite(decisions.action).all(axis=1)][0]
    return asked + (bench.log.contract.control.timing.delay - 1) * bench.arm.tick


def assert_held_for_want_of_actions(bench):
    assert "No usable action" in bench.summary.fault
    assert bench.verdict.violations == []
    bench.assert_braked_by(first_missed_deadline(bench))
    bench.assert_holding()
    assert bench.entered("fault") - first_missed_deadline(bench) == pytest.approx(PATIENCE, abs=0.05)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_server_that_is_gone_ends_in_a_hold(on_each_bus, runner, blow):
    with running("serve", runner, "--listen=127.0.0.1:0") as server:
        bench = on_each_bus(server=server.address)
        patient(bench, CRUISING)
        bench.at(CRUISING, lambda: server.process.send_signal(blow)).run()
        server.process.kill()
    assert_held_for_want_of_actions(bench)


def test_a_restarted_server_takes_over_where_the_arm_waited(on_each_bus, runner):
    with ExitStack() as stack:
        server = stack.enter_context(running("serve", runner, "--listen=127.0.0.1:0"))
        bench = on_each_bus(server=server.address)
        waiting = patient(bench, CRUISING)

        def restart():
            stack.enter_context(running("serve", runner, f"--listen={server.address}"))
            time.sleep(0.5)
            waiting[0] = True

        summary = bench.at(CRUISING, server.process.kill).at(1.2, restart).run()
    assert (summary.fault, summary.parked, bench.verdict.violations) == (None, True, [])
    bench.assert_braked_by(first_missed_deadline(bench))
    assert [event.state for event in bench.log.events][3:7] == ["running", "paused", "running", "waiting"]
    assert bench.record.position[:, 0].max() > 1.2


@pytest.mark.parametrize("misdeed", ["slow", "late", "not finite", "wrong size"])
def test_replies_that_cannot_be_used_end_in_a_hold(on_each_bus, runner, misdeed):
    with rogue_server(runner) as rogue:
        bench = on_each_bus(server=rogue.address, paced=True)
        patient(bench, CRUISING)
        bench.at(CRUISING, lambda: setattr(rogue, "misdeed", misdeed))
        bench.at(CRUISING + 0.4, lambda: setattr(bench, "_paced", False)).run()
    assert_held_for_want_of_actions(bench)
    assert np.ptp(bench.record.setpoints(2)["position"]) < 0.01


@pytest.mark.parametrize("misdeed", ["repeated", "out of order"])
def test_only_the_first_reply_to_the_latest_request_counts(on_each_bus, runner, misdeed):
    with rogue_server(runner) as rogue:
        bench = on_each_bus(server=rogue.address)
        patient(bench, 10)
        summary = bench.at(CRUISING, lambda: setattr(rogue, "misdeed", misdeed)).run()
    assert (summary.fault, summary.late_replies, bench.verdict.violations) == (None, 0, [])
    assert np.ptp(bench.record.setpoints(2)["position"]) < 0.01
