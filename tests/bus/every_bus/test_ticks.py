import numpy as np
import pytest

from robopg.bus import BusError, protocol_of
from tests.bus.rig import Rig, changed


def wired(arm, sign=1, gear=1, offset=0, turns=0):
    """The arm with the joint whose motor turns least rewired, and that joint. `gear` is on top of its own, `offset`
    is from the middle of its range, and `turns` are the motor's."""
    lower, upper = arm.column("limits.lower"), arm.column("limits.upper")
    index = int(((upper - lower) * arm.column("motor.gear")).argmin())
    gear *= arm.column("motor.gear")[index]
    motor = {"sign": sign, "gear": gear, "offset": (lower + upper)[index] / 2 + offset + turns * 2 * np.pi / gear}
    return changed(arm, joints={list(arm.joints)[index]: {"motor": motor, "limits": {"speed": 0.6}}}), index


def test_a_tick_is_one_write_that_never_waits_and_its_reading_is_one_tick_old(arm, rig):
    before = len(rig.world.record().setpoints(0))
    for _ in range(30):
        rig.cable.writes.clear()
        sent = rig.clock.now()
        rig.bus.write(rig.setpoint)
        assert rig.clock.now() == sent
        rig.wait(arm.tick)
        assert rig.bus.read().stamp.tolist() == [sent] * len(arm.joints)
        assert rig.clock.now() == sent + arm.tick
        assert len(rig.cable.writes) == 1
    assert len(rig.world.record().setpoints(0)) == before + 30


def test_a_poll_measures_and_commands_nothing(arm, rig):
    before, sent = len(rig.world.record().received), rig.clock.now()
    rig.bus.poll()
    rig.wait(arm.tick)
    assert (rig.bus.read().stamp == sent).all()
    assert len(rig.world.record().received) == before


def test_a_servo_gets_what_its_protocol_can_carry(arm, rig):
    count = len(arm.joints)
    rig.tick(rig.setpoint._replace(velocity=np.full(count, 0.5), torque=np.full(count, 1.0), stiffness=0.5))
    taken = rig.world.record().setpoints(0)[["velocity", "torque", "kp"]][-1].item()
    kp = arm.column("kp")[0]
    assert taken == pytest.approx((0, 0, kp) if protocol_of(arm).position_only else (0.5, 1, kp / 2), rel=0.06)


def test_sign_and_gear_are_those_of_the_formula(arm):
    (plain, joint), (real, _) = wired(arm), wired(arm, sign=-1, gear=1.25)
    pose, middle = arm.column("home"), plain.column("motor.offset")[joint]
    pose[joint] = middle + 0.2
    assert Rig(plain, real=real, pose=pose).bus.connect().position[joint] == pytest.approx(middle - 0.25, abs=0.004)


@pytest.mark.parametrize(
    ("declared", "real"),
    [
        ({"sign": -1, "gear": 1.25, "offset": 0.1}, {"sign": -1, "gear": 1.25, "offset": 0.1}),
        ({"turns": 1}, {}),
        ({}, {"turns": -1}),
    ],
    ids=["sign, gear and offset", "a turn in the arm file", "a turn in the encoder"],
)
def test_a_joint_moves_as_it_is_told_however_it_is_wired(arm, declared, real):
    (plain, joint), pose = wired(arm), arm.column("home")
    pose[joint] = plain.column("motor.offset")[joint] - 0.1
    rig, beside = Rig(wired(arm, **declared)[0], real=wired(arm, **real)[0], pose=pose), Rig(plain, pose=pose)
    for each in (rig, beside):
        each.start().glide(joint, 0.2)
        each.run(0.3)
    assert rig.physics.position[joint] == pytest.approx(beside.physics.position[joint], abs=0.005)
    assert rig.physics.position[joint] - pose[joint] == pytest.approx(0.2, abs=arm.column("limits.tracking")[joint])
    assert rig.tick().position == pytest.approx(rig.physics.position, abs=0.004)
    assert rig.verdict().violations == []


@pytest.mark.parametrize("part", ["position", "velocity", "torque", "stiffness", "grip"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nothing_is_sent_of_a_setpoint_that_is_not_finite(arm, idle, part, bad):
    rig = idle.start()
    rig.cable.writes.clear()
    value = bad if part in ("stiffness", "grip") else np.append(np.zeros(len(arm.joints) - 1), bad)
    for send in (rig.bus.write, rig.bus.enable):
        with pytest.raises(BusError, match="Nothing was sent"):
            send(rig.setpoint._replace(**{part: value}))
    assert rig.cable.writes == []
