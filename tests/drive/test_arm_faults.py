"""The fault table's rows for the line, the servos and the arm: on every bus, at full speed, judged by the emulator."""

import numpy as np
import pytest

from benchmarks.dead_host import further_travel
from robopg.arm import load_arm
from robopg.control.envelope import STALE_TICKS
from robopg.emulate import Fault
from tests.drive.bench import CRUISING


def struck(make, policy, fault):
    bench = make(policy=policy)
    bench.at(CRUISING, lambda: bench.world.inject(fault)).run()
    return bench


@pytest.mark.parametrize("kind", ["lost", "cut", "damaged", "garbage"])
def test_a_noisy_line_is_ridden_out(on_each_bus, seeker, kind):
    bench = on_each_bus(policy=seeker)
    # SLCAN has no checksum, so a motor obeys a command that was spoilt on its way out.
    way = "replies" if bench.arm.bus.protocol == "damiao" and kind != "lost" else "both"
    summary = bench.at(0, lambda: bench.world.inject(Fault(kind=kind, size=0.02, way=way))).run(goals=[(0.35, -0.3, 0)])
    assert (summary.fault, summary.parked, bench.verdict.violations, bench.verdict.forced) == (None, True, [], [])
    assert bench.log.episodes[0].distance < 0.01


@pytest.mark.parametrize("way", ["replies", "both"])
@pytest.mark.parametrize("seconds", [0.05, 0.2])
def test_a_short_silence_is_held_and_the_job_goes_on_without_a_jump(on_each_bus, runner, way, seconds):
    bench = struck(on_each_bus, runner, f"lost,size=1,way={way},duration={seconds}")
    assert (bench.summary.fault, bench.summary.parked, bench.verdict.violations) == (None, True, [])
    assert [event.state for event in bench.log.events][3:7] == ["running", "paused", "running", "waiting"]
    assert bench.entered("paused") <= bench.started + CRUISING + (STALE_TICKS + 1) * bench.arm.tick
    received = bench.record.setpoints(0)
    after_the_gap = received[np.diff(received["time"]).argmax() + 1]
    assert abs(after_the_gap["position"] - after_the_gap["true_position"]) < 0.01


@pytest.mark.parametrize("fault", ["lost,size=1,way=replies", "lost,size=1,duration=0.6"])
def test_a_long_silence_is_a_fault_and_the_arm_stops_at_once(on_each_bus, runner, fault):
    bench = struck(on_each_bus, runner, fault)
    assert "answer" in bench.summary.fault
    assert (bench.verdict.violations, bench.verdict.forced) == ([], [])
    bench.assert_holding()
    after = bench.record.position[bench.record.time > bench.started + CRUISING, 0]
    assert after.max() - after[0] < 0.22  # what the deadline and a planned braking take
    if "duration" in fault:
        assert abs(bench.record.setpoints(0)["velocity"][-1]) < 0.03


@pytest.mark.parametrize(
    ("fault", "words", "within"),
    [
        ("silent,joint=joint7", "joint7", (STALE_TICKS + 1) * 0.005),
        ("hot,joint=joint4", "°C", 0.1),
        ("frozen,joint=joint1", "joint1", 0.3),
        ("jumping,joint=joint3", "joint3", 0.1),
        ("jumping,joint=joint1,size=-0.5", "joint1", 0.1),
    ],
)
def test_a_fault_that_leaves_torque_on_ends_in_a_hold(on_each_bus, runner, fault, words, within):
    bench = struck(on_each_bus, runner, fault)
    assert words in bench.summary.fault
    assert (bench.verdict.violations, bench.verdict.forced) == ([], [])
    bench.assert_holding()
    noticed = min(event.time for event in bench.log.events if event.state in ("paused", "fault"))
    assert noticed - (bench.started + CRUISING) <= within + 1e-6
    if "joint1" not in fault:  # there the lead limit may be braking already
        bench.assert_braked_by(noticed)
    if "frozen" not in fault:  # which looks like an obstacle, and is backed away from
        assert bench.record.position[:, 0].max() - bench.record.position[-1, 0] < 0.05
    assert [episode.outcome for episode in bench.log.episodes] == ["fault"]
    assert bench.summary.fault in [event.text for event in bench.log.events]


@pytest.mark.parametrize("kind", ["rebooted", "overloaded", "wrong_mode", "low_voltage"])
def test_when_one_servo_gives_out_the_others_hold(on_each_bus, runner, kind):
    bench = struck(on_each_bus, runner, f"{kind},joint=joint5")
    assert "joint5" in bench.summary.fault
    assert bench.verdict.violations == []
    assert np.delete(bench.record.enabled[-1], 4).all()
    assert bench.record.position[-1, 3] > 0.3
    noticed = min(event.time for event in bench.log.events if event.state in ("paused", "fault"))
    assert noticed - (bench.started + CRUISING) < 0.35
    bench.assert_braked_by(noticed)


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_a_blocked_arm_stops_pushing(on_each_bus, runner, ctrl_c):
    bench = on_each_bus(policy=runner)
    bench.at(CRUISING, lambda: bench.world.inject("blocked,joint=joint1"))
    bench.at(CRUISING + (0.1 if ctrl_c else 99), bench.driver.stop).run()
    joint = bench.arm.joints["joint1"]
    assert ("Stopped" if ctrl_c else "joint1") in bench.summary.fault
    assert bench.verdict.violations == []
    bench.assert_holding()
    held = bench.record.setpoints(0)
    assert np.abs(held["position"] - held["true_position"]).max() <= joint.limits.lead + 0.003  # encoder noise
    assert abs(held["position"][-1] - held["true_position"][-1]) < joint.limits.tracking


def test_a_pushed_arm_holds_and_is_not_dragged_along(on_each_bus, seeker):
    bench = on_each_bus(policy=seeker)
    elbow = bench.arm.joints["joint4"]
    force = -min(2 * elbow.kp * elbow.limits.tracking, 0.85 * elbow.limits.torque)  # which the motor can withstand
    for fifth in range(5):  # a push builds up; a blow would break the speed limit by itself
        push = Fault(kind="pushed", joint="joint4", size=(fifth + 1) / 5 * force)
        bench.at(3.5 + 0.04 * fifth, lambda push=push: bench.world.inject(push))
    bench.at(4.3, bench.driver.stop).run(goals=[(0.35, -0.2, -0.2)], wait=True)
    assert "joint4" in bench.summary.fault
    assert bench.verdict.violations == []
    bench.assert_holding()
    commands = bench.record.setpoints(3)
    assert np.ptp(commands["position"][commands["time"] > bench.started + 3.5]) < 0.01


def test_a_stalled_driver_measures_before_it_commands(on_each_bus, seeker):
    bench = on_each_bus(policy=seeker)
    summary = bench.at(CRUISING, lambda: bench.world.clock.sleep_until(bench.now() + 2)).run(goals=[(0.2, -0.38, 0.14)])
    assert (summary.fault, summary.parked, bench.verdict.violations) == (None, True, [])
    assert summary.missed_ticks >= 399
    ticks = bench.log.ticks
    first = np.flatnonzero(ticks.time > bench.started + CRUISING + 1)[0]
    assert ticks.measured_at[first] > bench.started + CRUISING + 1.99
    resumed = first + np.flatnonzero(ticks.sequence[first:] >= 0)[0]
    assert not ticks.command.velocity[resumed - 1].any()


def test_an_unplugged_port_is_a_fault_and_the_arm_holds(on_each_bus, runner):
    bench = struck(on_each_bus, runner, "unplugged")
    assert "emulator" in bench.summary.fault
    assert (bench.verdict.violations, bench.verdict.forced) == ([], [])
    bench.assert_holding()


def test_a_host_that_dies_at_any_moment_leaves_the_arm_holding_inside_its_limits(arm_file):
    result = further_travel(load_arm(arm_file), deaths=8)
    assert result["violations"] == []
    assert 0 < result["furthest_rad"] < 0.4
