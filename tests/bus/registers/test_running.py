"""Torque on and off, and the ticks between, where these servos differ from other buses."""

from collections import deque

import numpy as np
import pytest

from robopg.bus import BusError, open_bus
from robopg.bus.dynamixel.table import TABLE, WATCHDOG
from robopg.bus.registers.packets import Parser
from robopg.drive import drive
from robopg.emulate import Kind
from tests.bus.rig import Rig, changed


@pytest.fixture
def rig(arm):
    return Rig(arm, pose=arm.column("home"))


def servos(rig):
    return rig.world.device.servos


def test_an_openarm_policy_is_driven_from_rest_to_rest(arm, policy_file):
    rig = Rig(arm)
    summary = drive(arm, rig.world.port, policy=policy_file, clock=rig.clock)
    assert (summary.fault, summary.parked, summary.episodes, summary.missed_ticks) == (None, True, 1, 0)
    record = rig.world.record()
    assert rig.verdict().violations == []
    assert record.position[:, 3].max() > 1.5
    assert (np.abs(record.torque).max(axis=0) < 0.9 * arm.column("limits.torque")).all()
    assert not any(rig.physics.enabled)


def test_torque_goes_on_at_the_present_pose_though_the_first_goals_are_lost(arm, rig):
    table, codec = servos(rig)[0].family.table, servos(rig)[0].family.codec
    for servo in servos(rig):
        servo[table.goal] = 1500
    losses = deque([b""] * 3)
    goals = codec.span(table.goal.address, table.goal.size)

    def lose_goals(data):
        return losses.pop() if losses and Parser(codec).feed(data)[0].data.startswith(goals) else data

    rig.cable.outward = lose_goals
    rig.start().run(0.2)
    assert not losses
    assert rig.verdict().violations == []
    assert np.abs(rig.world.record().position - arm.column("home")).max() < 0.02


def test_a_write_switches_nothing_on_before_enable_or_after_disable(arm, rig):
    rig.setpoint = rig.holding(rig.bus.connect().position)
    rig.run(0.05)
    assert not rig.verdict().torque_was_on
    rig.start().bus.disable()
    rig.run(0.05)
    assert not any(rig.physics.enabled)


def test_the_cap_ramps_on_follows_stiffness_and_is_given_back(arm, rig):
    rig.start()
    caps, limit = rig.world.record().setpoints(3)["most_torque"], arm.column("limits.torque")[3]
    assert (caps[0], caps[-1]) == pytest.approx((0.25 * limit, limit), rel=0.02)
    assert 0 <= np.diff(caps).min() <= np.diff(caps).max() < 0.06 * limit
    rig.tick(rig.setpoint._replace(stiffness=0.5))
    assert rig.world.record().setpoints(3)["most_torque"][-1] == pytest.approx(limit / 2, rel=0.02)
    rig.bus.disable()
    assert all(servo[servo.family.table.cap] == servo.family.full_duty for servo in servos(rig))


def test_nothing_stored_is_changed_and_the_gains_are_the_arm_files(arm, rig):
    stored = [bytes(servo.stored) for servo in servos(rig)]
    rig.start().run(0.05)
    assert rig.world.record().kp[-1] == pytest.approx(arm.column("kp"), rel=0.02)
    rig.bus.disable()
    assert [servo.stored for servo in servos(rig)] == stored


def test_torque_is_read_from_the_duty(rig):
    rig.start().world.inject("pushed,joint=joint2,size=1")
    rig.world.inject("pushed,joint=joint6,size=-0.5")
    assert rig.run(1)[-1].torque == pytest.approx(rig.physics.torque, abs=0.06)
    assert abs(rig.physics.torque[1]) > 0.9


def test_taking_over_a_loaded_arm_makes_no_step(arm, rig):
    rig.start().world.inject("pushed,joint=joint2,size=3")
    rig.run(1)
    before, start = rig.physics.position[1], rig.clock.now()
    rig.bus = open_bus(arm, rig.cable, rig.clock)
    assert rig.start().physics.position[1] == pytest.approx(before, abs=0.002)
    rig.run(0.6)
    goals = rig.world.record().setpoints(1)
    assert np.abs(np.diff(goals["position"][goals["time"] > start - 0.1])).max() < 0.002
    assert goals["position"][-1] == pytest.approx(before, abs=0.003)


@pytest.mark.parametrize("silent", [["joint1"], ["joint3"], ["joint2", "joint5"]])
def test_a_silent_servo_hides_no_other_for_long(arm, rig, silent):
    rig.start()
    for name in silent:
        rig.world.inject(f"silent,joint={name}")
    ages = rig.ages(12)
    assert [name for name, age in zip(arm.joints, ages[-1], strict=True) if age > 1] == silent
    assert ages[:, 3].max() > 1


def test_the_driver_names_the_silent_servo_alone(arm, policy_file):
    rig = Rig(arm)
    rig.world.inject("silent,joint=joint3,at=1.5")
    fault = drive(arm, rig.world.port, policy=policy_file, clock=rig.clock).fault
    assert [name for name in [*arm.joints, "gripper"] if name in fault] == ["joint3"]


@pytest.mark.parametrize("late", [1, 2, 3, 8])
def test_a_late_reply_never_looks_fresh_and_a_loss_is_forgotten(rig, late):
    rig.start()
    delayed = deque([b""] * late)
    rig.cable.inward = lambda data: delayed.append(data) or delayed.popleft()
    assert (rig.ages(30)[late:] == late + 1).all()
    rig.world.inject("lost,size=1,duration=0.06")
    ages = rig.ages(60)
    assert (ages.min(), ages[-1].max()) == (late + 1, late + 1)


def test_an_echo_of_our_own_requests_changes_nothing(rig):
    echoes = []
    rig.cable.outward = lambda data: echoes.append(data) or data
    rig.cable.inward = lambda data: b"".join(echoes.pop(0) for _ in list(echoes)) + data
    reading = rig.start().glide(0, 0.1, 0.5)
    assert reading.fault is None
    assert reading.position == pytest.approx(rig.physics.position, abs=0.004)
    assert (rig.ages(10) == 1).all()


def test_the_host_never_talks_over_a_reply(arm):
    rig, overlaps = Rig(changed(arm, rate=20, bus={"baud": 115200})), []
    rig.cable.outward = lambda data: overlaps.append(rig.world.device.busy) or data
    rig.start().run(0.3)
    rig.bus.disable()
    assert not any(overlaps)


def test_one_false_reply_is_ignored_but_two_are_believed(feetech):
    rig = Rig(feetech).start()
    codec = servos(rig)[0].family.codec

    def overheated(data):
        return b"".join(codec.encode(id, 4 * (id == 2), body) for id, _, body in Parser(codec).feed(data))

    rig.cable.inward = overheated
    assert rig.tick().fault is None
    rig.cable.inward = lambda data: data
    assert rig.tick().fault is None
    rig.cable.inward = overheated
    assert [rig.tick().fault for _ in range(2)] == [None, "joint2, id 2, reports overheating"]


def test_a_restart_is_a_fault_even_if_a_goal_has_switched_the_servo_on_again(feetech):
    rig = Rig(feetech).start()
    rig.world.inject("rebooted,joint=joint5")
    assert rig.glide(4, 0.1, 0.5).fault == "joint5, id 5, restarted, as after a loss of power"
    assert all(rig.physics.enabled)
    assert rig.start().tick().fault is None


def test_an_alert_is_named_within_four_ticks(dynamixel):
    rig = Rig(dynamixel).start()
    for servo in (1, 6):
        servos(rig)[servo][TABLE.errors] = 0x01
        assert f"id {servo + 1}, reports a supply out of range" in rig.run(4 * dynamixel.tick)[-1].fault


def test_after_a_stall_the_watchdog_is_cleared_and_no_goal_is_dropped(dynamixel):
    rig = Rig(dynamixel, pose=dynamixel.column("home")).start()
    rig.wait(0.5)
    assert [servo[WATCHDOG] for servo in servos(rig)] == [-1] * 8
    before = len(rig.world.record().setpoints(0))
    assert rig.glide(0, 0.1, 0.5).fault is None
    assert len(rig.world.record().setpoints(0)) == before + 101
    assert [servo[WATCHDOG] for servo in servos(rig)] == [15] * 8
    assert rig.verdict().violations == []
    rig.bus.disable()
    assert [servo[WATCHDOG] for servo in servos(rig)] == [0] * 8


def test_a_servo_that_was_cut_off_holds_and_is_a_fault_until_it_is_enabled_again(dynamixel):
    rig = Rig(dynamixel, pose=dynamixel.column("home")).start()
    rig.world.inject("silent,joint=joint1,duration=0.6")
    assert "joint1, id 1, was cut off until its watchdog ran out" in rig.glide(0, 0.2).fault
    rig.bus = open_bus(dynamixel, rig.cable, rig.clock)
    rig.start().run(0.6)
    assert abs(rig.world.record().position[:, 0]).max() < 0.01
    assert rig.glide(0, 0.1).position[0] == pytest.approx(0.1, abs=0.02)


def test_turns_made_with_torque_off_are_folded_away_without_a_jump(dynamixel):
    rig = Rig(dynamixel, pose=dynamixel.column("home"))
    rig.physics.position[2] += 2 * np.pi
    servos(rig)[2].reboot()
    rig.physics.position[2] -= 2 * np.pi
    assert rig.bus.connect().position[2] == pytest.approx(0, abs=0.004)
    assert servos(rig)[2][TABLE.position] == pytest.approx(2048 - 4096, abs=1)
    assert rig.start().glide(2, 0.1).fault is None
    assert servos(rig)[2][TABLE.position] == pytest.approx(2048 + 65, abs=3)
    assert rig.verdict().violations == []


@pytest.mark.parametrize("start", [-0.3, 0.3])
def test_in_extended_mode_a_joint_may_cross_the_end_of_the_encoder(dynamixel, start):
    arm, pose = changed(dynamixel, joints={"joint3": {"motor": {"offset": np.pi}}}), dynamixel.column("home")
    pose[2] = start
    rig = Rig(arm, pose=pose)
    servos(rig)[2][TABLE.mode] = 4
    reading = rig.start().glide(2, -2 * start)
    assert (reading.position[2], rig.physics.position[2]) == pytest.approx((-start, -start), abs=0.01)
    assert rig.verdict().violations == []


def test_a_joint_beyond_the_end_of_its_encoder_is_not_sent_the_long_way_round(arm):
    rig = Rig(changed(arm, joints={"joint3": {"motor": {"offset": -1.56}}}), pose=arm.column("home"))
    rig.physics.position[2] = 1.6
    with pytest.raises(BusError, match="joint3, id 3, is past its position limits"):
        rig.start()
    assert Kind.ENABLE not in rig.world.record().received["kind"]
