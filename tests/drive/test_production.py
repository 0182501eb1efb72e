"""A driver on servers that fail, drain, and change their policies."""

import signal
import threading
from contextlib import ExitStack

import numpy as np
import pytest

from benchmarks.safety import as_source
from robopg.arm import load_arm
from robopg.drive import Outcome, State
from robopg.errors import InputError, RobopgError
from robopg.logs import log_files, read_log
from robopg.offline import replay
from robopg.policy.contract import Noise
from robopg.wire.client import Client
from robopg.wire.driver_client import DriverClient
from robopg.workflows.processes import running
from tests.bus.rig import changed
from tests.drive.test_jobs import FAR, NEAR, Brisk, in_state
from tests.drive.test_server_faults import patient
from tests.serve.hosts import in_thread, page, scraped
from tests.serve.policies import CONTRACT, eventually, put

pytestmark = pytest.mark.usefixtures("quick_looks")


def ticks_without_an_action(log):
    """In the first episode, from its first action on."""
    sequences = log.ticks.sequence[log.ticks.episode == 0]
    return int((sequences[np.argmax(sequences >= 0) :] < 0).sum())


def offered(bench, digest):
    servers = bench.driver._rollout.servers
    eventually(lambda: getattr(servers.offer(), "digest", None) == digest)


def contract_for(**changes):
    return as_source(changed(load_arm("openarm"), **changes), None).contract


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=["killed", "frozen", "drained"])
def test_the_loss_of_one_of_two_servers_in_mid_episode_costs_no_action(on_openarm, seeker, certs, blow):
    with (
        running("serve", seeker, "--listen=0", f"--tls={certs / 'server'}") as first,
        in_thread(seeker, tls=certs / "server") as second,
    ):
        bench = on_openarm(server=[first.address, second], tls=certs / "driver")
        patient(bench, 100)
        servers, ended = bench.driver._rollout.servers, []
        bench.at(0.3, lambda: first.process.send_signal(blow))
        if blow == signal.SIGTERM:  # it ends by itself and at once, as the driver lets it go
            bench.at(0.3, lambda: eventually(lambda: servers._offers[0].latest is None))
            bench.at(2.9, lambda: ended.append(first.process.wait(8)))
        bench.at(2.9, lambda: ended.append(servers.answering))
        summary = bench.run(goals=[NEAR])
        first.process.kill()
    assert (summary.success_rate, summary.late_replies, summary.fault) == (1, 0, None)
    assert (ticks_without_an_action(bench.log), bench.verdict.violations) == (0, [])
    assert ended == [0] * (blow == signal.SIGTERM) + [{first.address: False, second: True}]
    assert servers.failovers >= 1


def test_a_standby_with_another_version_never_answers_in_its_place(on_openarm, seeker, runner):
    with running("serve", seeker, "--listen=0") as first, in_thread(runner) as second:
        bench = on_openarm(server=[first.address, second])
        patient(bench, 0.3)
        summary = bench.at(0.3, first.process.kill).run(goals=[NEAR])
    assert "No usable action" in summary.fault
    assert "No policy has" in summary.fault
    assert not (bench.log.decisions.action[:, 0] == 1).any()


def test_it_starts_with_its_first_server_away_but_not_on_a_full_one(on_openarm, seeker):
    with in_thread(seeker) as away:
        pass
    with in_thread(seeker, max_streams=1) as address:
        first = on_openarm(server=[away, address])
        with pytest.raises(RobopgError, match="The server is full"):
            on_openarm(server=address)
        first.driver.close()


def test_a_lone_server_drains_until_the_episode_ends_and_the_arm_waits_for_its_return(on_openarm, seeker):
    with ExitStack() as stack:
        stop, old = threading.Event(), stack.enter_context(ExitStack())
        address = old.enter_context(in_thread(seeker, stop=stop))
        bench = on_openarm(server=address)
        patient(bench, 100)
        servers = bench.driver._rollout.servers

        def restart():
            assert bench.driver.status.state is State.WAITING
            old.close()
            stack.enter_context(in_thread(seeker, address))
            eventually(lambda: servers.offer() and servers.answering[address])

        bench.at(0.3, lambda: (stop.set(), eventually(lambda: servers.offer() is None))).at(4, restart)
        summary = bench.run(2, [NEAR, FAR])
    assert (summary.success_rate, summary.late_replies, summary.fault) == (1, 0, None)


def test_a_version_is_taken_between_episodes_with_its_limits_and_a_log_of_its_own(on_openarm, tmp_path):
    folder, slow = tmp_path / "policies", contract_for(joints={"joint2": {"limits": {"speed": 0.2}}})
    digests = [put(folder, "reach/1", 1)]
    with in_thread(folder) as address, Client(address) as admin:
        bench = on_openarm(server=address)
        patient(bench, 100)
        bench.at(0.3, lambda: (digests.append(put(folder, "reach/2", 30, slow)), offered(bench, digests[1])))
        rolled_back = []

        def roll_back():
            if bench.driver.status.episodes == 1 and bench.driver.status.state is State.RUNNING and not rolled_back:
                rolled_back.append(admin.rollback("reach"))
                offered(bench, digests[0])

        for second in range(4, 60):
            bench.at(second, roll_back)
        summary = bench.run(3, [NEAR, FAR])
    paths = log_files(tmp_path / "logs")
    logs = [read_log(path) for path in paths]
    assert (summary.fault, summary.log, bench.verdict.violations) == (None, paths[-1], [])
    assert [log.digest for log in logs] == [*digests, digests[0]]
    assert [([it.number for it in log.episodes], set(log.decisions.episode), log.cut_short) for log in logs] == [
        ([0], {0}, False)
    ] * 3
    speeds = [np.abs(log.ticks.command.velocity[log.ticks.episode == 0, 1]).max() for log in logs]
    assert speeds[1] <= 0.2 + 1e-9 < speeds[2]
    for path, version in zip(paths, "121", strict=True):
        again = replay(path, folder / f"reach/{version}.onnx")
        assert (again.same_policy, again.max_action_error < 1e-6) == (True, True)
    assert not replay(tmp_path / "logs", folder / "reach/1.onnx").same_policy


def test_a_version_that_does_not_fit_the_arm_is_left_and_a_goal_outside_a_new_box_is_cancelled(on_openarm, tmp_path):
    folder, unfit = tmp_path / "policies", contract_for(**homeless())
    put(folder, "reach/1", 1)
    small = contract_for(goal_box={"low": [0.3, -0.35, -0.05], "high": [0.4, -0.25, 0.05]})
    with in_thread(folder) as address:
        bench = on_openarm(server=address)
        patient(bench, 100)
        rollout, later = bench.driver._rollout, []

        def offer_the_small_box():
            if rollout.outcomes["refused"] and not later:
                later.append(put(folder, "reach/3", 3, small))
                offered(bench, later[0])

        bench.at(0.3, lambda: offered(bench, put(folder, "reach/2", 2, unfit)))
        for second in range(4, 60):
            bench.at(second, offer_the_small_box)
        summary = bench.run(3, [NEAR, NEAR, FAR])
    outcomes = [episode.outcome for path in log_files(tmp_path / "logs") for episode in read_log(path).episodes]
    assert (outcomes, summary.fault) == (["reached", "reached", "cancelled"], None)
    assert rollout.outcomes == {"refused": 1, "taken": 1}


def test_the_servers_arm_slows_our_own_driver_too(on_openarm, runner):
    with in_thread(runner, arm=slowed(0.3)) as address:
        bench = on_openarm(server=address)
        patient(bench, 100)
        summary = bench.at(1.0, bench.driver.stop).run()
    assert summary.late_replies == 0
    assert bench.log.ticks.command.velocity[:, 0].max() == pytest.approx(0.3)


def slowed(speed):
    return changed(load_arm("openarm"), joints={"joint1": {"limits": {"speed": speed}}})


def homeless():
    """Changes that leave the arm file's home pose outside the range."""
    home = load_arm("openarm").joints["joint1"].home
    return {"joints": {"joint1": {"home": home + 0.6, "rest": home + 0.6, "limits": {"lower": home + 0.3}}}}


@pytest.mark.parametrize("strict_one", [0, 1])
def test_any_servers_arm_holds_from_the_start_and_after_that_server_has_gone(on_openarm, runner, strict_one):
    with ExitStack() as strict, in_thread(runner) as lax:
        addresses = [lax]
        addresses.insert(strict_one, strict.enter_context(in_thread(runner, arm=slowed(0.3))))
        bench = on_openarm(server=addresses)
        assert bench.driver.arm.joints["joint1"].limits.speed == 0.3
        patient(bench, 100)
        strict.close()
        eventually(lambda: bench.driver._rollout.servers._offers[strict_one].latest is None)
        bench.at(0.6, bench.driver.stop).run()
    assert bench.log.ticks.command.velocity[:, 0].max() == pytest.approx(0.3)


def test_torque_stays_on_if_a_servers_arm_bars_the_rest_pose(on_openarm, seeker):
    arm = load_arm("openarm")
    bent = arm.joints["joint4"].rest + 0.6
    with in_thread(seeker, arm=changed(arm, joints={"joint4": {"rest": bent, "limits": {"lower": bent}}})) as address:
        bench = on_openarm(server=address)
        summary = bench.run(0)
    bench.assert_holding()
    assert (summary.fault, summary.parked) == (None, False)


def restarted(on_openarm, folder, stack, arm, contract):
    """A driver whose server has come back with that arm file, and a version with that contract."""
    put(folder, "reach/1", 1)
    with in_thread(folder) as address:
        bench = on_openarm(server=address)
    digest = put(folder, "reach/2", 2, contract)
    stack.enter_context(in_thread(folder, address, arm=arm))
    offered(bench, digest)
    return bench


def test_a_servers_new_limits_hold_even_if_its_new_version_is_left(on_openarm, tmp_path):
    noisy = CONTRACT.model_copy(update={"noise": Noise(kind="normal", size=7)})  # served, but never driven
    with ExitStack() as stack:
        bench = restarted(on_openarm, tmp_path / "policies", stack, slowed(0.3), noisy)
        bench.at(0, bench.driver.stop).run()
    assert bench.driver._rollout.current.source.version == "1"
    assert bench.driver.arm.joints["joint1"].limits.speed == 0.3


def test_a_servers_new_limits_that_do_not_fit_the_arm_are_a_fault(on_openarm, tmp_path):
    with ExitStack() as stack:
        arm = changed(load_arm("openarm"), **homeless())
        bench = restarted(on_openarm, tmp_path / "policies", stack, arm, CONTRACT)
        summary = bench.at(0, bench.driver.stop).run()
    assert "A server's limits" in summary.fault
    assert bench.started is None


def test_goals_need_an_operator_and_the_metrics_tell_what_happened(seeker, certs):
    rig = Brisk(at_home=True)
    with pytest.raises(InputError, match="needs --tls"):
        rig.driver(seeker, listen="0.0.0.0:0")
    with rig.driver(seeker, listen="0", tls=certs / "driver", metrics="0") as driver:
        before = scraped(driver.metrics_address)
        for tls, words in [(None, "needs a certificate"), (certs / "driver", "needs operator or admin")]:
            with pytest.raises(RobopgError, match=words):
                DriverClient(driver.address, tls=tls).reach(NEAR)
        reply = DriverClient(driver.address, tls=certs / "operator").reach(NEAR)
        assert reply.outcome == reply.REACHED
        assert page(driver.metrics_address, "/readyz")[0] == 200
        rig.do(rig.world.inject, "silent,joint=joint7,duration=0.5")
        in_state(driver, State.FAULT)
        assert [page(driver.metrics_address, path)[0] for path in ("/healthz", "/readyz")] == [200, 503]
        assert driver.submit(NEAR).wait(60) is Outcome.FAULT
        after = {key.removeprefix("robopg_driver_"): value for key, value in scraped(driver.metrics_address).items()}
    counted = ("faults_total", "episodes_total reached", "state fault")
    assert [(before[f"robopg_driver_{key}"], after[key]) for key in counted] == [(0, 1)] * 3
    assert [after[key] for key in ("failovers_total", "out_of_range_total", "limited_total floor")] == [0] * 3
    assert 0 < after["limited_total jerk"] < after["ticks_total"] <= driver.summary.ticks
    assert 0 < after["round_trip_seconds_count"] <= after["ticks_total"] / 4
