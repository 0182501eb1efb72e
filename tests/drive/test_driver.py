"""A drive that goes well, and what is checked before it starts."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.safety import as_source
from robopg.arm import load_arm
from robopg.bus import BusError
from robopg.control.step import ControlStep
from robopg.drive import State
from robopg.drive.states import TRANSITIONS
from robopg.emulate import Fault, Kind, Lockstep, reached
from robopg.errors import InputError, RobopgError
from robopg.offline import replay
from robopg.policy import Policy
from robopg.wire.stream import Answer
from tests.bus.rig import changed, openarm
from tests.drive.bench import CRUISING, Bench
from tests.scripted import write_policy

GOALS = [(0.35, -0.3, 0.0), (0.4, -0.1, -0.2)]


def test_from_rest_to_the_goals_and_back_on_every_bus(on_each_bus, seeker):
    bench = on_each_bus(policy=seeker, at_home=False)
    summary = bench.run(None, GOALS)
    assert (summary.success_rate, summary.fault, summary.parked, bench.verdict.violations) == (1, None, True, [])
    states = "enabling homing waiting running waiting running waiting parking releasing off"
    assert [event.state for event in bench.log.events] == states.split()
    task = bench.log.contract.task
    assert [
        reached(bench.record, task, goal, end.end) for goal, end in zip(GOALS, bench.log.episodes, strict=True)
    ] == [True] * 2
    assert not bench.record.enabled[-1].any()
    assert replay(summary.log, seeker).max_action_error <= 1e-5


def test_an_arm_that_would_fall_at_rest_is_left_holding_there(tmp_path, seeker):
    raised = changed(load_arm("openarm"), bus={"stay_on": True}, joints={"joint4": {"rest": 1.0}})
    bench = Bench(raised, tmp_path, policy=seeker)
    summary = bench.run(episodes=0)
    assert (summary.fault, summary.parked, bench.verdict.violations) == (None, False, [])
    assert bench.record.enabled[-1].all()
    assert bench.record.position[-1, 3] == pytest.approx(1.0, abs=0.01)


def test_a_policy_whose_range_leaves_out_the_rest_pose_does_not_drop_the_arm(tmp_path):
    bent = changed(load_arm("openarm"), joints={"joint4": {"rest": 0.8, "limits": {"lower": 0.7}}})
    policy = write_policy(tmp_path / "bent.onnx", contract=as_source(bent, None).contract)
    bench = Bench("openarm", tmp_path, policy=policy)
    assert (bench.run(episodes=0).parked, bench.verdict.violations) == (False, [])
    bench.assert_holding()


def test_an_arm_with_brakes_is_driven_and_parked(tmp_path, fr3_policy_file):
    bench = Bench("fr3", tmp_path, policy=fr3_policy_file, at_home=False)
    assert (bench.run().parked, bench.verdict.violations) == (True, [])
    assert_allclose(bench.record.position[-1], bench.arm.column("rest"), atol=0.01)


def test_the_driver_sends_the_very_path_that_a_server_gives_other_clients(on_openarm, seeker):
    bench, policy = on_openarm(policy=seeker), Policy(seeker)
    bench.run(goals=GOALS[:1])
    decisions, ticks = bench.log.decisions, bench.log.ticks
    _, path, _ = ControlStep(policy.contract.control).decide(decisions.state, policy)
    for index, sequence in enumerate(decisions.sequence[:-1]):
        assert (ticks.command.position[ticks.sequence == sequence] == path.position[index]).all()


def test_an_arm_that_was_left_holding_is_taken_over_without_a_drop(on_each_bus, runner, seeker):
    first = on_each_bus(policy=runner)
    first.at(CRUISING, first.driver.stop).run()
    first.assert_holding()
    second = on_each_bus(policy=seeker, world=first.world)
    assert (second.run(goals=GOALS[:1]).success_rate, second.verdict.violations) == (1, [])
    taking_over = (second.record.time > first.ended + 0.9) & (second.record.time < second.entered("homing"))
    assert np.ptp(second.record.position[taking_over], axis=0).max() < 0.02


def test_nothing_is_enabled_until_every_motor_has_answered(arm_file, seeker, tmp_path):
    world = Lockstep(arm_file)
    world.inject(Fault(kind="silent", joint="joint7"))
    with pytest.raises(BusError, match="joint7"):
        Bench(arm_file, tmp_path, world=world, policy=seeker)
    assert not (world.record().events["kind"] == Kind.ENABLE).any()


def test_a_joint_that_reads_past_its_stop_keeps_torque_off(on_openarm, seeker):
    bench = on_openarm(policy=seeker, at_home=False, real=openarm(joints={"joint4": {"motor": {"offset": 0.5}}}))
    with pytest.raises(BusError, match=r"joint4 reads -0\.50 rad"):
        bench.run()
    assert not bench.world.record().enabled.any()


@pytest.mark.parametrize("name", ["joint1", "joint4", "joint6"])
def test_a_reversed_joint_that_gravity_or_a_stop_loads_is_caught_within_a_few_degrees(on_openarm, seeker, name):
    bench = on_openarm(policy=seeker, at_home=False, real=openarm(joints={name: {"motor": {"sign": -1}}}))
    summary, joint = bench.run(), int(name[-1]) - 1
    assert name in summary.fault
    assert summary.episodes == 0
    assert np.degrees(np.abs(bench.record.position[:, joint]).max()) < 7


def test_an_encoder_that_counts_backwards_is_caught_within_a_few_degrees(on_openarm, seeker):
    bench = on_openarm(policy=seeker, at_home=False)
    measure = bench.world.physics.measure
    bench.world.physics.measure = lambda joint: tuple(np.multiply(measure(joint), -1 if joint == 3 else 1))
    assert "joint4" in bench.run().fault
    assert np.degrees(bench.record.position[:, 3].max()) < 10


def test_a_stop_before_the_start_keeps_torque_off(on_openarm, seeker):
    bench = on_openarm(policy=seeker)
    bench.driver.stop()
    with pytest.raises(RobopgError, match="Stopped"):
        bench.run()
    assert not bench.world.record().enabled.any()


def test_a_stop_while_torque_ramps_off_lets_it_finish(on_openarm, seeker):
    bench = on_openarm(policy=seeker)
    for tenth in range(100):
        bench.at(tenth / 10, lambda: bench.driver.status.state is State.RELEASING and bench.driver.stop())
    assert (bench.run().parked, bench.record.enabled[-1].any()) == (True, False)


def test_a_policy_that_stalls_every_tick_is_a_fault(on_openarm):
    class Slow:
        problem = None

        def send(self, sequence, state):
            bench.world.clock.sleep_until(bench.now() + 0.04)

        def poll(self, sequence):
            return None

    bench = on_openarm(policy=as_source(load_arm("openarm"), Slow()))
    assert "missing its ticks" in bench.run().fault


def test_a_stall_on_the_way_home_is_not_held_against_the_first_episode(on_openarm, seeker):
    bench = on_openarm(policy=seeker, at_home=False)
    sleep_until, ticks = bench.sleep_until, iter(range(10**6))
    bench.sleep_until = lambda moment: sleep_until(moment + 0.05 * (next(ticks) == 120))
    summary = bench.run(goals=GOALS[:1])
    assert bench.started - bench.entered("homing") > 2.2
    assert (summary.missed_ticks > 5, summary.fault, summary.success_rate) == (True, None, 1)


def test_a_dry_run_shows_the_motion_and_sends_none_of_it(arm_file, seeker):
    bench, shown = Bench(arm_file, None, policy=seeker, at_home=False, dry_run=True), []
    assert bench.at(0, lambda: shown.append(bench.driver.status.setpoint)).run(goals=GOALS[:1]).success_rate == 1
    assert shown[0].position[3] > 1.5
    assert len(bench.record.events) == 0


def test_a_quarter_of_the_speed_gets_four_times_as_long(on_openarm, seeker):
    bench = on_openarm(policy=seeker, speed=0.25)
    assert bench.run(goals=GOALS[:1]).success_rate == 1
    sent = np.abs([bench.record.setpoints(joint)["velocity"].max() for joint in range(7)]) / bench.arm.column(
        "limits.speed"
    )
    assert 0.24 < sent.max() < 0.26
    assert bench.log.episodes[0].end - bench.log.episodes[0].start == pytest.approx(12, abs=0.01)


def test_the_arm_files_tighter_limits_win_over_the_policys(runner, tmp_path):
    shelf = {"keep_out": {"shelf": {"low": [0.2, -1, 0.0], "high": [1, 1, 0.1]}}}
    bench = Bench(openarm(workspace=shelf, joints={"joint1": {"limits": {"speed": 0.6}}}), tmp_path, policy=runner)
    assert (bench.run().parked, bench.verdict.violations) == (True, [])
    assert -0.15 < bench.record.tool[:, 2].max() < 0


def test_with_no_clear_way_to_rest_the_arm_holds_instead_of_parking(seeker, tmp_path):
    table = changed(load_arm("openarm"), workspace={"floor": -0.45})
    bench = Bench(table, tmp_path, policy=seeker)
    assert "No straight way to the rest pose" in bench.run(goals=GOALS[:1]).fault
    assert bench.verdict.violations == []
    bench.assert_holding()


def test_an_action_source_that_raises_still_leaves_the_arm_braked(on_openarm):
    class Failing:
        problem = None

        def send(self, sequence, state):
            if sequence == 20:
                raise ZeroDivisionError

        def poll(self, sequence):
            return Answer(np.eye(7, dtype=np.float32)[0], 0.0)

    bench = on_openarm(policy=as_source(load_arm("openarm"), Failing()))
    with pytest.raises(ZeroDivisionError):
        bench.run()
    speeds = bench.world.record().setpoints(0)["velocity"]
    assert speeds.max() > 1.2
    assert abs(speeds[-1]) < 0.02


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"speed": 2}, "speed"), ({"speed": np.nan}, "speed"), ({"policy": None}, "actions come from")],
)
def test_bad_settings_are_refused(on_openarm, seeker, settings, message):
    with pytest.raises(InputError, match=message):
        on_openarm(**{"policy": seeker} | settings)


def test_the_manual_draws_the_state_machine_as_it_is():
    page = (Path(__file__).parents[2] / "docs/safety.md").read_text()
    drawn = {(State(a), State(b)) for a, b in re.findall(r"^ +(\w+) --> (\w+)", page, re.MULTILINE) if a != "active"}
    active = [state for state, onward in TRANSITIONS.items() if State.FAULT in onward]
    drawn |= {(state, State(b)) for b in re.findall(r"active --> (\w+)", page) for state in active}
    assert drawn == {(a, b) for a, onward in TRANSITIONS.items() for b in onward}


def test_each_row_of_the_fault_table_names_a_test_that_exists():
    here = Path(__file__).parent
    named = re.findall(r"`(test_\w+)`", (here.parents[1] / "docs/safety.md").read_text())
    assert len(named) > 15
    assert set(named) <= set(
        re.findall(r"def (test_\w+)", "".join(file.read_text() for file in here.glob("test_*.py")))
    )
