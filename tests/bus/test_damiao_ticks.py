from collections import deque

import numpy as np
import pytest

from robopg.bus import BusError, Setpoint
from robopg.bus.damiao import codec
from tests.bus.rig import HOME, OPENARM, Rig, holding, openarm


@pytest.fixture
def rig():
    return Rig(pose=HOME).start()


def test_a_tick_is_one_write_and_its_reading_one_tick_old(rig):
    rig.cable.writes.clear()
    assert (rig.ages(10) == 1).all()
    assert [data.count(b"\r") for data in rig.cable.writes] == [9] * 10  # eight motors, and one's mode


def test_sign_and_offset():
    arm = openarm(joints={"joint4": {"motor": {"sign": -1, "offset": 0.5}}})
    assert Rig(OPENARM, real=arm, pose=HOME).bus.connect().position[3] == pytest.approx(0.5 - 1.5708, abs=0.002)
    rig = Rig(arm, pose=HOME).start()
    rig.tick(Setpoint(HOME, np.full(7, 0.3), np.full(7, 2.0), stiffness=0.5))
    wire = bytes.fromhex(rig.cable.writes[-1].split(b"\r")[3][5:].decode())
    assert codec.decode_command(codec.Scale(12.5, 10, 28), wire) == pytest.approx((-1.0708, -0.3, 30, 2, -2), 0.02)
    rig.tick(holding(HOME))
    rig.wait(1)
    reading = rig.tick(holding(HOME))
    assert reading.position[3] == pytest.approx(1.5708, abs=0.005)
    assert reading.torque[3] == pytest.approx(4.381, abs=0.15)


@pytest.mark.parametrize("part", ["position", "velocity", "torque", "stiffness"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nothing_is_sent_of_a_setpoint_that_is_not_finite(rig, part, bad):
    rig.cable.writes.clear()
    value = bad if part == "stiffness" else np.append(np.zeros(6), bad)
    for send in (rig.bus.write, rig.bus.enable):
        with pytest.raises(BusError, match="Nothing was sent"):
            send(rig.setpoint._replace(**{part: value}))
    assert rig.cable.writes == []


@pytest.mark.parametrize("lost", [1, 3, 300])
@pytest.mark.parametrize("way", ["inward", "outward"])
def test_stamps_age_while_replies_are_lost_and_then_recover(rig, way, lost):
    setattr(rig.cable, way, lambda data: b"")
    assert rig.ages(lost)[:, 0].tolist() == list(range(2, lost + 2))
    setattr(rig.cable, way, lambda data: data)
    assert (rig.ages(5)[1:] == 1).all()


@pytest.mark.parametrize("late", [1, 4, 30])
def test_late_replies_are_never_taken_for_fresh_ones(rig, late):
    under_way = deque([b""] * late)
    rig.cable.inward = lambda data: under_way.append(data) or under_way.popleft()
    assert (rig.ages(100)[late:] == late + 1).all()
    rig.cable.inward = lambda data: b"".join(under_way.popleft() for _ in range(len(under_way))) + data
    assert (rig.ages(3) == 1).all()


def test_one_silent_motor_ages_alone(rig):
    del rig.motors[0]
    assert rig.ages(50)[-1].tolist() == [51, 1, 1, 1, 1, 1, 1]


def test_repeated_replies_and_garbage_change_nothing(rig):
    rig.cable.inward = lambda data: b"\x00\xfft01" + data + b"z\r\a" + data + b"b0118"
    assert (rig.ages(10) == 1).all()


@pytest.mark.parametrize(
    "line",
    [
        b"b0148040033150000" + b"4841\r",  # a register's value
        b"b014813" + b"90157FF7FF1E1C\r",  # motor 3's nibble on motor 4's id
        b"b014814" + b"92157FF7FF1E1C\r",  # 0.2 rad in one tick
        b"b014874" + b"90157FF7FF1E1C\r",  # no such status
    ],
)
def test_a_reply_that_cannot_be_true_is_not_believed(rig, line):
    before = rig.tick()
    rig.cable.inward = lambda data: line
    after = rig.tick()
    assert after.position.tolist() == before.position.tolist()
    assert after.stamp.tolist() == before.stamp.tolist()
    assert after.enabled.all()
    assert after.fault is None


@pytest.mark.parametrize(
    "line",
    [
        b"b014804" + b"90157FF7FF1E1C\r",  # off
        b"b014894" + b"90157FF7FF1E1C\r",  # under-voltage
        b"b014814" + b"90157FF7FF1E9C\r",  # 156 °C
        b"b0148040033" + b"0A03000000\r",  # mode 3
    ],
)
def test_one_damaged_reply_raises_no_fault(rig, line):
    rig.cable.inward = lambda data: line
    readings = [rig.tick()]
    rig.cable.inward = lambda data: data
    for reading in readings + [rig.tick() for _ in range(20)]:
        assert reading.enabled.all()
        assert reading.fault is None


def test_a_gear_scales_every_field():
    rig = Rig(openarm(joints={"joint4": {"motor": {"gear": 2, "offset": 1}}}), pose=HOME).start()
    rig.tick(Setpoint(HOME, np.full(7, 0.3), np.full(7, 4.0)))
    wire = bytes.fromhex(rig.cable.writes[-1].split(b"\r")[3][5:].decode())
    assert codec.decode_command(codec.Scale(12.5, 10, 28), wire) == pytest.approx((1.1416, 0.6, 15, 0.5, 2), 0.02)
    taken = rig.world.record().setpoints(3)[["position", "velocity", "kp", "kd", "torque"]][-1].item()
    assert taken == pytest.approx((1.5708, 0.3, 60, 2, 4), 0.02)


def test_a_joint_powered_up_past_half_a_turn_is_read_and_held_where_it_is():
    pose = np.array([3.3, 0.2, 0, 0.2, 0, 0, 0])
    rig = Rig(pose=pose).start()
    assert rig.tick().position[0] == pytest.approx(3.3, abs=0.002)
    wire = bytes.fromhex(rig.cable.writes[-1].split(b"\r")[0][5:].decode())
    assert codec.decode_command(codec.Scale(12.5, 45, 54), wire)[0] == pytest.approx(3.3 - 2 * np.pi, abs=0.002)
    rig.wait(0.5)
    assert rig.physics.position == pytest.approx(pose, abs=0.01)


def test_feedback_that_resembles_a_register_reply_is_believed(rig):
    rig.cable.inward = lambda data: b"b014814" + b"90337FF7FF1E1C\r"
    assert rig.tick().position[3] == pytest.approx(0x9033 / 0xFFFF * 25 - 12.5)


def test_a_jump_that_stays_is_a_fault(rig):
    rig.world.port.write(b"b0048FFFFFFFFFFFFFFFE\r")
    rig.tick()
    assert "joint4, id 4, jumped by 1.5" in rig.tick().fault


def test_a_falling_arm_is_still_believed():
    rig = Rig(pose=np.array([1.5, 1, 0, 1, 0, 0, 0])).start()
    limp = Setpoint(np.zeros(7), np.zeros(7), np.zeros(7))
    rig.tick()
    rig.bus.disable()
    rig.setpoint = limp
    assert (rig.ages(200)[1:] == 1).all()
    assert rig.tick().fault is None
    assert np.abs(rig.world.record().velocity).max() > 3


def test_a_motors_fault_is_passed_on(rig):
    rig.motors[2].switch(0xE)
    rig.tick()
    reading = rig.tick()
    assert reading.fault == "joint3, id 3, reports overload"
    assert reading.enabled.tolist() == [True, True, False, True, True, True, True]


def test_disable_fails_loudly_if_it_cannot_be_confirmed(rig):
    del rig.motors[6]
    with pytest.raises(BusError, match="joint7, id 7, did not answer"):
        rig.bus.disable()
    assert rig.physics.enabled == [False] * 6 + [True]
