"""The envelope, judged by finite differences and by MuJoCo: see `benchmarks/audit.py`."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmarks.audit import audit
from benchmarks.hostile import Hostile, speeds
from benchmarks.safety import hostile_actions
from robopg.arm import load_arm
from robopg.control.envelope import STALE_TICKS, Envelope, Limit
from robopg.control.profile import braking_bound, braking_span
from robopg.control.state import Command
from robopg.control.step import ControlStep
from robopg.simulate.tasks.reach import Reach
from tests.bus.rig import changed

OPENARM = load_arm("openarm")
HOME = OPENARM.column("home")
SEEDED = settings(derandomize=True, deadline=None, database=None)


@cache
def control(name):
    return ControlStep(Reach(load_arm(name)).sections()[0])


def follow(arm, start, velocities, measured=None, envelope=None):
    """A tick for each row. The arm is where its command is, unless `measured` says otherwise."""
    envelope, command = envelope or Envelope(arm), Command.at_rest(np.array([start], float))
    positions, acted = [command.position[0]] * 3, 0
    for velocity in velocities:
        seen = command.position if measured is None else np.array([measured], float)
        path, limits = envelope.advance(command, np.array([velocity], float), seen, np.zeros(1), 1)
        command, acted = path.end(), acted | int(np.bitwise_or.reduce(limits[0]))
        assert envelope.admits(command).all()
        positions.append(command.position[0])
    return np.array(positions), Limit(acted)


def only(joint, speed):
    return np.eye(7)[joint] * speed


anything = st.one_of(st.floats(), st.floats(-1, 1), st.sampled_from([-1.0, 1.0, -1e308, 1e308]))


@pytest.mark.parametrize("name", ["openarm", "fr3"])
@settings(SEEDED, max_examples=60)
@given(st.lists(st.tuples(st.lists(anything, min_size=7, max_size=7), st.integers(1, 250)), min_size=1, max_size=6))
def test_no_sequence_of_actions_takes_a_command_outside(name, spells):
    step = control(name)
    arm = step.spec.arm
    velocities = [speeds(step, np.array([action]))[0] for action, ticks in spells for _ in range(ticks)]
    positions, _ = follow(arm, arm.column("home"), velocities, envelope=step.envelope)
    assert audit(arm, positions[None]) == {}


@settings(SEEDED, max_examples=40)
@given(
    speed=st.floats(0.05, 2),
    acceleration=st.floats(2, 200),
    jerk=st.floats(400, 1e5),
    targets=st.lists(st.tuples(st.floats(allow_nan=True), st.integers(1, 150)), min_size=1, max_size=8),
)
def test_that_holds_for_any_limits_and_any_wanted_speed(speed, acceleration, jerk, targets):
    limits = {"speed": speed, "acceleration": acceleration, "jerk": jerk, "lower": -0.2, "upper": 0.2, "lead": 5}
    arm = changed(OPENARM, joints={"joint5": {"limits": limits}})
    velocities = [np.where(only(4, 1), target, 0) for target, ticks in targets for _ in range(ticks)]
    assert audit(arm, follow(arm, HOME, velocities)[0][None]) == {}


@pytest.mark.parametrize(
    ("arm", "binding"),
    [
        (OPENARM, {"position", "lead", "not_finite", "keep_out", "self", "workspace"}),
        (load_arm("fr3"), {"floor", "self", "workspace", "tool_speed"}),
        (
            changed(OPENARM, workspace={"tool_speed": 0.3}, joints={"joint1": {"limits": {"effort": 12.5}}}),
            {"tool_speed", "torque"},
        ),
    ],
    ids=["openarm", "fr3", "weak and slow"],
)
def test_hostile_actions_meet_every_limit_and_break_none(arm, binding):
    result = hostile_actions(arm, 60_000, copies=60)
    assert result["violations"] == {}
    assert binding <= result["limit_acted"].keys()


@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("speed", {"joints": {"joint1": {"limits": {"speed": 1.29}}}}),
        ("acceleration", {"joints": {"joint1": {"limits": {"acceleration": 5.99}}}}),
        ("jerk", {"joints": {"joint1": {"limits": {"jerk": 199}}}}),
        ("position", {"joints": {"joint1": {"limits": {"margin": 0.11}}}}),
        ("torque", {"joints": {"joint1": {"limits": {"effort": 4}}}}),
        ("tool speed", {"workspace": {"tool_speed": 0.4}}),
        ("clearance", {"workspace": {"floor": -0.3}}),
        ("workspace", {"workspace": {"box": {"low": [0.3, -1, -1], "high": [1, 1, 1]}}}),
    ],
)
def test_the_audit_itself_catches_each_kind_of_excess(rule, change):
    roomy = changed(OPENARM, workspace={"box": False})
    positions, _ = follow(roomy, HOME, [only(0, -5)] * 400)
    assert audit(roomy, positions[None]) == {}
    assert rule in audit(changed(roomy, **change), positions[None])


@pytest.mark.parametrize(("name", "ticks"), [("openarm", 4), ("fr3", 3), ("openarm", 11)])
def test_a_path_depends_neither_on_the_other_arms_nor_on_how_many_ticks_are_asked_at_once(name, ticks):
    step, arm, age = control(name), load_arm(name), np.zeros(5)
    attacker, command = Hostile(arm, 5, 0, 50), Command.at_rest(np.tile(arm.column("home"), (5, 1)))
    met = 0
    for _ in range(1000 // ticks):
        velocity, measured = speeds(step, attacker(command.position)), command.position
        path, limits = step.envelope.advance(command, velocity, measured, age, ticks)
        for row in range(5):
            alone = Command(*(part[[row]] for part in command))
            for tick in range(ticks):
                alone = step.envelope.advance(alone, velocity[[row]], measured[[row]], age[:1], 1)[0].end()
                assert (alone.position == path.position[row, tick]).all()
        command, met = path.end(), met + (limits >= Limit.TORQUE).any()
    assert met > 20


def test_a_safe_action_passes_unchanged():
    time = np.arange(1, 401) * OPENARM.tick
    velocities = np.outer(np.sin(np.pi * time / 2) ** 2, [0.3, 0.2, 0.1, -0.2, 0.4, 0.1, -0.3])
    positions, acted = follow(OPENARM, HOME, velocities)
    assert not acted
    assert_allclose(positions[3:], HOME + np.cumsum(velocities, axis=0) * OPENARM.tick, atol=1e-12)


def test_a_joint_goes_right_up_to_its_limit_and_stops_there():
    positions, acted = follow(OPENARM, HOME, [only(4, 9)] * 400)
    assert Limit.POSITION | Limit.SPEED in acted
    assert positions[-1, 4] == pytest.approx(1.5708 - 0.1, abs=1e-4)


def test_a_command_waits_for_a_blocked_arm():
    positions, acted = follow(OPENARM, HOME, [only(0, 1.3)] * 300, measured=HOME)
    assert Limit.LEAD in acted
    assert 0.29 < positions[:, 0].max() <= 0.3


def test_an_arm_that_is_pushed_away_does_not_drag_its_command():
    positions, _ = follow(OPENARM, HOME, [only(0, 0)] * 20 + [only(0, -1)] * 50, measured=HOME + only(0, 1))
    assert (positions == HOME).all()


@pytest.mark.parametrize(
    ("velocity", "measured", "age", "limit"),
    [
        (only(6, 1) * np.nan, HOME, 0, Limit.NOT_FINITE),
        (only(0, 1), np.where(only(6, 1), np.inf, HOME), 0, Limit.NOT_FINITE),
        (only(0, 1), HOME, (STALE_TICKS + 1) * OPENARM.tick, Limit.STALE),
        (only(0, 1), HOME, np.nan, Limit.STALE),
    ],
)
def test_bad_input_brakes_every_joint_and_only_that_arms(velocity, measured, age, limit):
    moving = Command(np.array([HOME] * 2), np.full((2, 7), 0.2), np.zeros((2, 7)))
    path, limits = Envelope(OPENARM).advance(
        moving, np.array([velocity, only(0, 0.2)]), np.array([measured, HOME]), np.array([age, 0.0]), 40
    )
    assert not path.velocity[0, -1].any()
    assert (limits[0] & limit).all()
    assert path.velocity[1, -1, 0] == pytest.approx(0.2)


def test_a_joint_outside_its_range_may_only_come_back():
    outward, _ = follow(OPENARM, np.zeros(7), [only(3, -1)] * 50)
    inward, _ = follow(OPENARM, np.zeros(7), [only(3, 1)] * 50)
    assert outward[:, 3].min() == 0
    assert inward[-1, 3] > 0.08


def test_an_arm_inside_a_keep_out_may_only_come_out():
    table = changed(OPENARM, workspace={"keep_out": {"table": {"low": [0.25, -1, -1], "high": [1, 1, -0.25]}}})
    envelope = Envelope(table)
    deeper, acted = follow(table, HOME, [only(3, -1)] * 100)
    out, _ = follow(table, HOME, [only(3, 1)] * 100)
    start = envelope.room(HOME).min()
    assert start < -0.03
    assert Limit.KEEP_OUT in acted
    assert envelope.room(deeper).min() >= start - 1e-9
    assert envelope.room(out[-1]).min() > 0


def test_joints_that_do_no_harm_go_on_while_others_are_stopped_by_the_floor():
    high_floor = changed(OPENARM, workspace={"floor": -0.4})
    positions, acted = follow(high_floor, HOME, [only(3, -1) + only(2, -0.2)] * 400)
    assert Limit.FLOOR in acted
    assert audit(high_floor, positions[None]) == {}
    assert Envelope(high_floor).room(positions[-1]).min() < 0.002
    assert positions[-1, 2] < -0.35


@SEEDED
@given(st.floats(-3, 3), st.floats(-1, 1), st.floats(1, 100), st.floats(0.1, 100))
def test_the_cheap_bound_on_braking_is_never_short(velocity, share, most, change):
    low, high = braking_span(0.0, velocity, share * most, most, change, 0.005)
    assert max(-low, high) <= braking_bound(velocity, share * most, most, change, 0.005)


@pytest.mark.parametrize(("velocity", "acceleration"), [(1.31, 0), (0, 6.1), (1.29, 6), (np.nan, 0), (0, np.inf)])
def test_a_command_from_elsewhere_that_cannot_brake_is_not_admitted(velocity, acceleration):
    command = Command(HOME[None], np.where(only(0, 1), velocity, 0)[None], np.where(only(0, 1), acceleration, 0)[None])
    assert not Envelope(OPENARM).admits(command).any()
