import pytest

from robopg.bus import BusError, open_bus, protocol_of, survey
from robopg.bus.axis import axes
from robopg.emulate import Kind
from robopg.errors import InputError
from tests.bus.rig import Rig, changed


def undisturbed(rig, since):
    """No motor was switched or given a new goal. A device may repeat the old one to hold."""
    received = rig.world.record().received
    goals = {(row["joint"], row["position"]) for row in received[:since][-len(rig.arm.joints) :]}
    return all(row["kind"] == Kind.SETPOINT and (row["joint"], row["position"]) in goals for row in received[since:])


def test_connecting_reads_the_pose_and_enables_nothing(arm, idle):
    assert idle.cable.writes == []
    reading = idle.bus.connect()
    assert reading.position == pytest.approx(arm.column("home"), abs=0.004)
    assert not reading.enabled.any()
    assert reading.fault is None
    assert len(idle.world.record().received) == 0


def test_torque_goes_on_without_a_jump_and_off_again(rig):
    assert rig.tick().enabled.all()
    assert all(rig.physics.enabled)
    assert rig.verdict().violations == []
    rig.bus.disable()
    assert not any(rig.physics.enabled)
    assert not (rig.physics.fingers and rig.physics.fingers.enabled)


@pytest.mark.parametrize("newcomer", [False, True])
def test_a_holding_arm_is_not_disturbed_and_may_be_taken_over_where_it_is(arm, rig, newcomer):
    rig.world.inject(f"pushed,joint={list(arm.joints)[1]},size={0.03 * arm.column('kp')[1]}")
    rig.run(1)
    if newcomer:
        rig.bus.close()
        rig.wait(1)
        rig.bus = open_bus(arm, rig.cable, rig.clock)
    before, pose = len(rig.world.record().received), rig.physics.position.copy()
    reading = rig.bus.connect()
    assert reading.enabled.all()
    assert undisturbed(rig, before)
    assert rig.physics.position == pytest.approx(pose, abs=0.005)
    rig.setpoint = rig.holding(reading.position)
    rig.bus.enable(rig.setpoint)
    rig.run(0.2)
    record = rig.world.record()
    assert (record.kp[record.time > record.time[-1] - 1] > 0).all()
    assert rig.verdict().violations == []


def test_a_silent_servo_is_named_and_nothing_is_enabled(arm, idle):
    name, joint = list(arm.joints.items())[2]
    idle.world.inject(f"silent,joint={name}")
    with pytest.raises(BusError, match=f"{name}, id {joint.motor.id}, did not answer on the cable") as error:
        idle.bus.connect()
    assert "\n" not in str(error.value)
    with pytest.raises(BusError):
        idle.bus.enable(idle.holding(arm.column("home")))
    assert not idle.verdict().torque_was_on


def test_a_dead_line_is_an_error_and_no_hang(idle):
    idle.world.inject("lost,size=1")
    with pytest.raises(BusError, match="the cable"):
        idle.bus.connect()


@pytest.mark.parametrize("fault", ["hot", "wrong_mode"])
def test_a_servo_that_is_not_fit_is_refused_by_name(arm, idle, fault):
    name = list(arm.joints)[1]
    idle.world.inject(f"{fault},joint={name}")
    with pytest.raises(BusError, match=name):
        idle.start()
    assert not idle.verdict().torque_was_on


def test_a_rate_that_the_bus_cannot_carry_is_refused_with_the_arithmetic(arm, idle):
    with pytest.raises(InputError, match=r"cannot carry rate = 2000\. A tick needs .*\d.* = [\d.]+ ms.* Lower rate"):
        open_bus(changed(arm, rate=2000, bus={"baud": 115200}), idle.cable, idle.clock)


@pytest.mark.parametrize("seed", range(3))
def test_every_step_survives_lost_frames(arm, seed):
    rig = Rig(arm, pose=arm.column("home"), seed=seed)
    rig.world.inject("lost,size=0.05")
    rig.start().run(0.2)
    assert all(rig.physics.enabled)
    assert rig.verdict().violations == []
    rig.bus.disable()
    assert not any(rig.physics.enabled)


@pytest.mark.parametrize("holding", [False, True])
def test_a_survey_finds_every_servo_and_touches_none(arm, idle, holding):
    assert protocol_of(arm).survey
    if holding:
        idle.start().run(0.1)
    before = len(idle.world.record().received)
    servos = survey(arm, idle.cable, idle.clock)
    assert sorted(servo.id for servo in servos) == sorted(axis.motor.id for axis in axes(arm))
    for servo in servos:
        assert servo.bus.items() <= arm.bus.model_dump().items()
    assert undisturbed(idle, before)
    assert (idle.bus.connect().enabled == holding).all()
