import math
import os
import re
import signal
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import BSpline

from robopg.arm.kinematics import Kinematics
from tests.deploy.cpp import ARM, GOAL, HOME, Output, arguments, relay
from tests.deploy.tools import DEPLOY, ROOT, run, tool
from tests.serve.conftest import in_thread

SOURCE, BUILD = DEPLOY / "cpp", ROOT / "build" / "cpp"
SPEED = ARM.column("limits.speed")


@pytest.fixture(scope="session")
def example():
    tool("grpc_cpp_plugin")
    run("cmake", "-S", SOURCE, "-B", BUILD)
    assert "warning" not in run("cmake", "--build", BUILD, "--parallel", str(os.cpu_count()))
    return BUILD / "robopg_example"


@pytest.fixture(scope="module")
def address(seeker):
    with in_thread(seeker) as bound:
        yield bound


@pytest.fixture
def serve(start):
    def serve(policy, *options):
        process = start(sys.executable, "-m", "robopg", "serve", policy, *options)
        return process, next(found[1] for line in process.stderr if (found := re.search(r"Listening on (\S+)", line)))

    return serve


def fast(_, __, velocity):
    return velocity[0] > 0.9 * SPEED[0]


def test_over_tls_it_brakes_within_the_limits_when_its_server_is_killed(example, serve, start, runner, certificates):
    server, address = serve(runner, "--listen", "0", "--tls", certificates / "server")
    stranger = start(example, *arguments(address))
    assert (stranger.wait(), stranger.stdout.read()) == (2, "")
    output = Output(start(example, *arguments(address), "--tls", certificates / "driver"))
    output.until(fast)
    server.kill()
    status, message = output.to_the_end()
    assert (status, output.states[-1]) == (1, "gave_up")
    assert message.startswith(f"Gave up, and holding. No policy from {address}")

    # From full speed, the quickest stop takes v/a + a/j. The spline adds three ticks.
    lost = len(output.states) - output.states[::-1].index("following")
    most, jerk = ARM.column("limits.acceleration"), ARM.column("limits.jerk")
    braking = np.flatnonzero(output.motion[1].any(1))[-1] - lost
    assert 100 < braking <= 1000 * ((SPEED / most + 2 * most / jerk).max() + 3 * ARM.tick)


def test_it_holds_while_a_server_is_frozen_goes_on_after_and_brakes_on_ctrl_c(example, serve, start, runner):
    server, address = serve(runner, "--listen", "0")
    output = Output(start(example, *arguments(address)))
    output.until(lambda _, __, velocity: velocity[0] > 0.5)
    server.send_signal(signal.SIGSTOP)
    output.until(lambda state, _, velocity: state == "paused" and not velocity.any())
    time.sleep(0.6)  # so that it leaves the stream, and must open another
    server.send_signal(signal.SIGCONT)
    output.until(fast)
    output.process.send_signal(signal.SIGINT)
    assert output.to_the_end() == (0, "")


def test_a_reply_that_has_expired_while_the_loop_stalled_is_not_used(example, address, start):
    output = Output(start(example, *arguments(address)))
    output.until(lambda state, *_: state == "following")
    time.sleep(0.005)  # the next reply has come, and waits
    output.process.send_signal(signal.SIGSTOP)
    time.sleep(0.1)
    output.process.send_signal(signal.SIGCONT)
    before = len(output.states)
    output.until(lambda *_: len(output.states) > before + 200)
    output.process.terminate()
    output.to_the_end()
    assert "paused" in output.states[output.states.index("following") :]


def test_it_follows_no_server_whose_limits_have_changed(example, serve, start, runner, tmp_path):
    (tmp_path / "gentle.toml").write_text('extends = "openarm"\njoints.joint1.limits.acceleration = 3\n')
    first, _ = serve(runner, "--listen", f"unix:{tmp_path}/a")
    serve(runner, "--listen", f"unix:{tmp_path}/b", "--arm", tmp_path / "gentle.toml")
    output = Output(start(example, *arguments(f"unix:{tmp_path}/a"), "--patience", "1"))
    output.until(lambda state, *_: state == "following")
    (tmp_path / "b").replace(tmp_path / "a")
    first.kill()
    assert "other limits" in output.to_the_end()[1]


def test_it_reaches_a_goal_on_the_timeline_of_the_proto_file(example, address, start):
    exchanges, kinematics = [], Kinematics(ARM)
    with relay(address, lambda *exchange: exchanges.append(exchange)) as port:
        output = Output(start(example, *arguments(port)))
        output.until(lambda _, position, __: math.dist(kinematics.tool(position[None])[0], GOAL) < 0.02)
        output.process.terminate()
        assert output.to_the_end() == (0, "")
    position, checked = output.motion[0], 0
    for (request, reply), (after, _) in pairwise(exchanges):
        if after.state.command == reply.target and any(request.state.measurement.velocity):
            asked = 1 + np.flatnonzero((position == request.state.measurement.position).all(1))[0]
            # The path's four commands come at 20, 25, 30 and 35 ms. From the last, the spline has no others.
            spline = BSpline(np.arange(20, 60, 5), np.reshape(reply.path.position, (4, -1)), 3)
            np.testing.assert_allclose(position[asked + 35 : asked + 40], spline(range(35, 40)), rtol=0, atol=1e-12)
            checked += 1
    assert checked >= 10


def accelerating(*first_joints):
    """A tampering that gives a path from rest whose differences all agree with each other."""

    def tamper(request, reply):
        acceleration = np.outer(first_joints, np.eye(7)[0])
        velocity = acceleration.cumsum(0) * ARM.tick
        position = request.state.command.position + velocity.cumsum(0) * ARM.tick
        for name, values in {"position": position, "velocity": velocity, "acceleration": acceleration}.items():
            getattr(reply.path, name)[:] = values.ravel()

    return tamper


TAMPERINGS = [
    (lambda *_: time.sleep(0.025), "came too late"),
    (lambda _, reply: setattr(reply, "sequence", reply.sequence - 1), "another request"),
    (lambda _, reply: setattr(reply, "digest", "0" * 64), "Another policy"),
    (lambda _, reply: reply.ClearField("action"), "stale"),
    (lambda _, reply: reply.path.velocity.pop(), "wrong size"),
    (lambda _, reply: reply.path.position.__setitem__(9, math.nan), "breaks a limit"),
    (lambda _, reply: reply.path.position.__setitem__(9, reply.path.position[9] + 1e-6), "breaks a limit"),
    (accelerating(1.1, 1, 1, 1), "breaks a limit"),  # a tick may change it by 1
]


@pytest.mark.parametrize(("tamper", "cause"), TAMPERINGS)
def test_no_bad_reply_moves_the_arm(example, address, start, tamper, cause):
    with relay(address, tamper) as port:
        output = Output(start(example, *arguments(port), "--patience", "0.3"))
        status, message = output.to_the_end()
    assert status == 1
    assert cause in message
    assert (output.motion[0] == HOME).all()


@pytest.mark.parametrize(("room", "moves"), [(0.001, False), (0.1, True)])
def test_a_path_is_taken_only_if_braking_from_its_end_stays_in_range(example, address, start, room, moves):
    pose = np.array([ARM.column("limits.highest_command")[0] - room, *HOME[1:]])
    with relay(address, accelerating(1, 2, 3, 4)) as port:  # it goes 0.0005 rad, and braking much further
        output = Output(start(example, *arguments(port, pose=pose), "--patience", "0.3"))
        output.until(lambda state, *_: state != "paused")
        output.process.terminate()
        output.to_the_end()
    assert (output.motion[0] != pose).any() == moves


def test_a_goal_outside_the_trained_region_moves_nothing(example, address, start):
    output = Output(start(example, *arguments(address, goal=(0.35, -0.2, 0.4)), "--patience", "0.1"))
    assert "outside the region" in output.to_the_end()[1]
    assert (output.motion[0] == HOME).all()


def test_what_does_not_fit_is_refused_before_any_command(example, address, start, tmp_path):
    good = arguments(address)
    for given, cause in [
        ([*good[:2], *reversed(good[2:])], "The policy's joints are (joint1, joint2"),
        (arguments(address, pose=[math.nan] * 7), "held by joint1 is not finite"),
        ([*good, "--policy", "other"], "other"),
        ([*good, "--tls", tmp_path], f"Cannot read {tmp_path}/ca.crt"),
        (arguments(address.replace("127.0.0.1", "0.0.0.0")), "not on loopback"),
        (arguments(address, goal=(1, 2)), "Usage"),
    ]:
        process = start(example, *given)
        assert (process.wait(), process.stdout.read()) == (2, "")
        assert cause in process.stderr.read()


def test_the_real_time_side_can_neither_allocate_nor_lock(tmp_path):
    """On any path: these are all the functions that it links to."""
    sources = [SOURCE / "follower.cpp", SOURCE / "motion.cpp"]
    run("c++", "-std=c++17", "-O1", "-fno-stack-protector", "-nostdlib", "-r", "-o", tmp_path / "all.o", *sources)
    needed = set(re.findall(r" U (\S+)", run("nm", "--undefined-only", "--demangle", tmp_path / "all.o")))
    harmless = {"memcpy", "memmove", "memset", "sqrt", "floor", "__gxx_personality_v0", "_GLOBAL_OFFSET_TABLE_"}
    assert needed - harmless == {"sem_post", "std::chrono::_V2::steady_clock::now()"}


def test_the_mailbox_never_tears_a_value(tmp_path):
    source = Path(__file__).with_name("mailbox.cpp")
    run("c++", "-std=c++17", "-O1", "-pthread", f"-I{SOURCE}", "-o", tmp_path / "mailbox", source)
    run(tmp_path / "mailbox", timeout=60)
