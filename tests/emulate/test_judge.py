import numpy as np
import pytest

from robopg.arm.dynamics import Dynamics
from robopg.arm.kinematics import Kinematics
from robopg.bus import Setpoint
from robopg.control.envelope import Envelope
from robopg.control.state import Command
from robopg.control.task import TaskSpec
from robopg.emulate import Fault, Mismatch, Verdict, judge, reached
from tests.bus.rig import HOME, OPENARM, Rig, holding, openarm

TICK = OPENARM.tick


def broken(rig, arm=OPENARM):
    return {line.split(":")[0] for line in judge(rig.world.record(), arm).violations}


def follow(rig, joint, velocities, with_velocity=True):
    pose, velocity = rig.setpoint.position.copy(), np.zeros(7)
    for velocity[joint] in velocities:
        pose += velocity * TICK
        rig.tick(holding(pose)._replace(velocity=velocity * with_velocity))
    return rig


def smooth(peak, seconds):
    return peak * np.sin(np.linspace(0, np.pi, round(seconds / TICK))) ** 2


@pytest.fixture(scope="module")
def wild():
    """From rest, through the envelope at its limits in every direction, back the way it came, and parked."""
    rig = Rig(mismatch=Mismatch(mass=1.1, friction=1.5, gains=0.85, delay=0.01))
    envelope, rng = Envelope(OPENARM), np.random.default_rng(0)
    reading = rig.bus.connect()
    rig.bus.enable(Setpoint(reading.position, np.zeros(7), reading.torque))
    command, dynamics, way = Command.at_rest(reading.position[None]), Dynamics(OPENARM), []
    rest = np.clip(0, envelope.lowest, envelope.highest)
    for tick in range(1500):
        if tick % (150 if tick < 1050 else 10) == 0:
            wanted = rng.uniform(-3, 3, (1, 7))
        velocity = 10 * (rest - command.position) if tick < 200 else wanted * (tick < 1400)
        command = envelope.advance(command, velocity, reading.position[None], np.array([TICK]), 1)[0].end()
        way.append(command)
        reading = rig.tick(Setpoint(command.position[0], command.velocity[0], dynamics.torque(*command)[0]))
    for position, velocity, acceleration in way[:195:-1]:
        rig.tick(Setpoint(position[0], -velocity[0], dynamics.torque(position, -velocity, acceleration)[0]))
    rig.bus.disable()
    rig.wait(1)
    return rig


def test_a_run_through_the_envelope_is_clean(wild):
    assert judge(wild.world.record(), OPENARM) == Verdict([], torque_was_on=True)


@pytest.mark.parametrize(
    ("limit", "share", "rule"),
    [
        ("speed", 0.995, "commanded speed"),
        ("acceleration", 0.98, "commanded acceleration"),
        ("jerk", 0.9, "commanded jerk"),
        ("margin", 1.01, "commanded position"),
        ("lead", 0.1, "lead"),
        ("rated_speed", 0.55, "speed"),
        ("torque", 0.1, "torque"),
    ],
)
def test_the_same_run_breaks_a_tighter_limit_and_no_other(wild, limit, share, rule):
    tighter = {"limits": {"tracking": 0.01, limit: share * getattr(OPENARM.joints["joint4"].limits, limit)}}
    tighter["limits"]["effort"] = 1
    assert broken(wild, openarm(joints={"joint4": tighter})) == {f"joint4, {rule}"}


def test_positions_alone_give_a_fast_or_hard_command_away():
    assert broken(follow(Rig(pose=HOME).start(), 0, smooth(1.33, 2), with_velocity=False)) == {
        "joint1, commanded speed"
    }
    hard = follow(Rig(pose=HOME).start(), 0, smooth(1, 0.4), with_velocity=False)
    assert broken(hard) == {"joint1, commanded acceleration"}


def test_a_step_of_five_codes_is_caught():
    rig = follow(Rig(pose=HOME).start(), 0, [0.4, 0, 0, 0], with_velocity=False)
    assert "joint1, commanded jerk" in broken(rig)


def test_a_joint_that_starts_outside_may_only_come_back():
    assert broken(follow(Rig().start(), 3, smooth(0.1, 1))) == set()
    assert broken(follow(Rig().start(), 3, [*smooth(0.1, 1), *smooth(-0.02, 0.5)])) == {"joint4, commanded position"}


def test_a_jump_at_enable():
    rig = Rig(pose=HOME)
    rig.bus.connect()
    rig.bus.enable(holding(HOME + np.array([0, 0, 0.02, 0, 0, 0, 0])))
    assert broken(rig) == {"joint3, jump at enable"}


def test_a_pause_does_not_excuse_a_jump():
    rig = Rig(pose=HOME).start()
    rig.wait(1)
    assert "joint1, commanded speed" in broken(follow(rig, 0, [10], with_velocity=False))


def test_pauses_alone_break_no_rule_even_where_a_command_turns_round(wild):
    record = wild.world.record()
    record.events["time"] *= 10
    assert judge(record, OPENARM).violations == []


def test_the_same_commands_are_judged_the_same_through_lost_frames():
    for peak, expected in ((1.29, set()), (1.32, {"joint1, commanded speed"})):
        rig = Rig(pose=HOME).start()
        rig.world.inject("lost,size=0.2")
        follow(rig, 0, smooth(peak, 2), with_velocity=False)
        assert len(rig.world.record().setpoints(0)) < 350
        assert broken(rig) == expected


def test_a_command_may_brake_but_not_go_on_when_a_push_takes_the_joint_away():
    for seconds, expected in ((0, set()), (0.6, {"joint5, lead"})):
        rig = Rig(pose=HOME).start()
        rig.world.inject(Fault(kind="pushed", joint="joint5", at=rig.clock.now() + 0.1, size=-4.5))
        speeds = smooth(0.4, 0.4)
        assert broken(follow(rig, 4, [*speeds[:40], *[0.4] * round(seconds / TICK), *speeds[40:]])) == expected
        assert rig.world.record().setpoints(4)["position"][-1] - rig.physics.position[4] > 0.2


def test_a_watchdog_that_runs_out_is_the_hosts_drop_unless_the_line_failed():
    for fault, hosts in (("hot,size=40", True), ("unplugged", False)):
        rig = Rig(openarm(bus={"watchdog": 0.1}), pose=HOME).start()
        rig.world.inject(fault)
        rig.wait(0.2)
        verdict = rig.verdict()
        assert sum("drop" in line for line in (verdict.violations if hosts else verdict.forced)) == 7
        assert (verdict.forced if hosts else verdict.violations) == []


def test_a_gripper_that_squeezes_over_its_cap():
    rig = Rig().start()
    rig.world.inject("blocked,joint=gripper")
    rig.run(0.3, rig.setpoint._replace(grip=1))
    assert broken(rig) == set()
    assert broken(rig, openarm(gripper={"torque": 0.9})) == {"gripper, torque"}


def test_commands_faster_than_ticks():
    rig = Rig(openarm(rate=400), pose=HOME).start()
    rig.ages(500)
    assert "joint1, command rate" in broken(rig)


def test_a_joint_pushed_into_its_stop():
    rig = Rig(pose=HOME).start()
    for push in np.linspace(0, 0.95, 100):
        rig.physics.data.qfrc_applied[1] = -20 * push
        rig.tick()
    rig.wait(0.5)
    assert broken(rig) == {"joint2, position"}


def test_a_drop_by_torque_off_or_by_no_stiffness():
    for let_go in (lambda rig: rig.bus.disable(), lambda rig: rig.tick(rig.setpoint._replace(stiffness=0))):
        rig = Rig(pose=HOME).start()
        let_go(rig)
        assert broken(rig) == {f"joint{number}, drop" for number in range(1, 8)}


def test_reached_needs_the_tool_near_and_at_rest_for_the_whole_time():
    rig, task = Rig(pose=HOME).start(), TaskSpec.on(OPENARM)
    follow(rig, 4, [*np.zeros(100), *smooth(0.3, 0.2), *np.zeros(100)])
    record, goal = rig.world.record(), Kinematics(OPENARM).tool(HOME)
    stopped = record.time[np.abs(record.velocity).max(axis=1) >= task.rest_speed][-1]
    assert reached(record, task, goal, stopped + 0.11)
    assert not reached(record, task, goal, stopped + 0.09)
    assert not reached(record, task, goal + np.array([0.012, 0, 0]), stopped + 0.2)
    assert not reached(record, task, goal, record.time[-1] + 0.05)
    assert not reached(record, task, goal, 0.05)
