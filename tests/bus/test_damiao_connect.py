import random
import re

import numpy as np
import pytest

from robopg.bus import BusError, open_bus, survey
from robopg.emulate import Kind, judge
from robopg.errors import InputError
from tests.bus.rig import HOME, OPENARM, Rig, holding, openarm

CLASSIC = openarm(bus={"fd": False})


def refusal(rig):
    with pytest.raises(BusError) as error:
        rig.bus.connect()
    with pytest.raises(BusError, match="not connected"):
        rig.bus.enable(holding(HOME))
    assert not judge(rig.world.record(), rig.arm).torque_was_on
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("arm", [OPENARM, CLASSIC, openarm(bus={"fd": False, "adapter": "lawicel"})])
def test_connect_enable_and_disable(arm):
    rig = Rig(arm, pose=HOME)
    reading = rig.bus.connect()
    assert reading.position == pytest.approx(HOME, abs=0.002)
    assert not reading.enabled.any()
    assert not any(rig.physics.enabled)
    rig.bus.enable(holding(HOME))
    rig.wait(1)
    assert rig.tick(holding(HOME)).enabled.all()
    assert rig.physics.position == pytest.approx(HOME, abs=0.005)
    rig.bus.disable()
    assert not any(rig.physics.enabled)


def test_a_silent_motor_is_named():
    rig = Rig()
    del rig.motors[3]
    assert "joint4, id 4, did not answer on the cable at 1 Mbit/s; ids 1, 2, 3, 5, 6, 7, 8 did." in refusal(rig)


def test_the_wrong_kind_of_can_is_named():
    assert "Set fd = true" in refusal(Rig(CLASSIC, real=OPENARM))
    assert "Set fd = false" in refusal(Rig(OPENARM, real=CLASSIC))
    assert "only by an FD adapter" in refusal(Rig(CLASSIC, real=openarm(bus={"adapter": "lawicel"})))


@pytest.mark.parametrize(
    ("register", "value", "cause"),
    [
        (10, 2, "control mode 2"),
        (21, 2.0, "PMAX 2"),
        (22, 1.0, "VMAX 1"),
        (23, 10.0, "TMAX 10"),
        (21, np.nan, "nan"),
        (20, 40, "gear ratio of 40, but a DM8009 has 9"),
        (2, 70.0, "cuts its torque at 70 °C"),
    ],
)
def test_a_motor_that_is_set_up_wrongly_is_refused(register, value, cause):
    rig = Rig()
    rig.motors[1].registers[register] = value
    message = refusal(rig)
    assert "joint2" in message
    assert cause in message


def test_settings_that_the_wire_cannot_carry_are_refused():
    assert "kd in the arm file needs 6" in refusal(Rig(openarm(joints={"joint3": {"kd": 6}})))
    with pytest.raises(InputError, match="ids 1 to 15"):
        Rig(openarm(joints={"joint3": {"motor": {"id": 16}}}), real=OPENARM)


def test_a_voltage_limit_that_cannot_be_watched_is_refused():
    with pytest.raises(InputError, match="do not report their voltage"):
        Rig(openarm(bus={"voltage": (20, 28)}))


def test_an_arm_without_its_gripper_is_told_what_to_write():
    bare = openarm(gripper=False)
    assert "put gripper = false" in refusal(Rig(OPENARM, real=bare))
    assert Rig(bare).start().tick().grip is None


@pytest.mark.parametrize(
    ("bus", "fastest", "arithmetic"),
    [
        ({"fd": False}, 296, "20 frames × 135 µs on classic CAN = 2.70 ms"),
        ({"fd": True}, 701, "20 frames × 57 µs on CAN FD = 1.14 ms"),
        (
            {"fd": False, "adapter": "lawicel", "baud": 115200},
            41,
            "10 lines × 22 bytes × 10 bits at 115200 baud = 19.10",
        ),
    ],
)
def test_the_fastest_rate_is_carried_and_the_next_refused(bus, fastest, arithmetic):
    assert Rig(openarm(rate=fastest, bus=bus), pose=HOME).start().ages(400).mean() < 1.5
    with pytest.raises(InputError, match=f"{arithmetic}.* Lower rate to {fastest} or less"):
        Rig(openarm(rate=fastest + 1, bus=bus))


def test_a_survey_only_reads_and_finds_motors_that_the_arm_file_lacks():
    rig = Rig(CLASSIC, real=OPENARM)
    rig.motors[2].registers[8] = 0x42
    rig.motors[7].registers[10] = 4
    servos = {servo.id: servo for servo in survey(CLASSIC, rig.cable, rig.clock)}
    assert list(servos) == [1, 2, 4, 5, 6, 7, 8, 0x42]
    assert servos[0x42][1:3] == ({"fd": True}, "DM4340")
    assert servos[8].settings.items() >= {"mode": 4, "reply_id": 0x18, "pmax": 12.5, "tmax": 10}.items()
    for line in b"".join(rig.cable.writes[1:]).split():
        assert re.fullmatch(rb"t7FF8..0033..00000000", line)


def test_a_faulty_motor_is_refused():
    rig = Rig()
    rig.motors[4].switch(0xC)
    assert "joint5, id 5, reports a hot coil" in refusal(rig)


def test_the_motors_own_scale_and_reply_id_are_used():
    rig = Rig(pose=HOME)
    rig.motors[3].registers |= {21: 6.0, 22: 8.0, 23: 40.0, 7: 0}
    rig.start().tick(holding(HOME)._replace(velocity=np.full(7, 0.5)))
    last = rig.world.record().setpoints(3)[-1]
    assert (last["position"], last["velocity"], last["torque"]) == pytest.approx((1.5708, 0.5, 4.381), abs=0.02)


def test_one_damaged_reply_does_not_set_the_scale_or_the_pose():
    rig = Rig(pose=HOME)
    damage = [(b"0400331500004841", b"0400331500004842"), (b"b014804901", b"b014804A01")]

    def inward(data):
        if damage and damage[0][0] in data:
            return data.replace(*damage.pop(0), 1)
        return data

    rig.cable.inward = inward
    assert rig.bus.connect().position == pytest.approx(HOME, abs=0.002)
    assert not damage


@pytest.mark.parametrize("seed", range(5))
def test_every_step_survives_a_fifth_of_the_lines_being_lost(seed):
    rig, chance = Rig(pose=HOME), random.Random(seed)

    def lossy(data):
        return b"".join(line for line in data.splitlines(True) if len(line) < 5 or chance.random() > 0.2)

    rig.cable.inward = rig.cable.outward = lossy
    rig.start()
    assert all(rig.physics.enabled)
    assert (rig.world.record().received["kind"] == Kind.ENABLE).sum() == 7
    rig.bus.disable()
    assert not any(rig.physics.enabled)


def test_a_holding_arm_is_taken_over_undisturbed():
    rig = Rig(pose=HOME).start()
    rig.tick(rig.setpoint._replace(torque=np.zeros(7)))
    rig.bus.close()
    rig.wait(3)
    before, pose = len(rig.world.record().received), rig.physics.position.copy()
    bus = open_bus(OPENARM, rig.cable, rig.clock)
    reading = bus.connect()
    assert reading.enabled.all()
    assert len(rig.world.record().received) == before
    bus.enable(holding(reading.position)._replace(torque=reading.torque))
    rig.wait(1)
    assert (rig.world.record().received["kind"][before:] == Kind.SETPOINT).all()
    assert rig.physics.position == pytest.approx(pose, abs=0.005)
    assert judge(rig.world.record(), OPENARM).violations == []


def test_a_watchdog_left_in_a_motor_is_switched_off():
    rig = Rig(pose=HOME)
    rig.motors[0].registers[9] = 2000
    rig.start().wait(1)
    assert all(rig.physics.enabled)


def test_a_watchdog_is_armed_when_asked_for_and_its_fault_is_cleared_by_the_next_run():
    rig = Rig(openarm(bus={"watchdog": 0.1})).start()
    assert [motor.registers[9] for motor in rig.motors] == [2000] * 8
    assert all(rig.tick().enabled.all() for _ in range(60))
    rig.wait(0.11)
    assert not any(rig.physics.enabled)
    assert "watchdog ran out" in rig.run(0.01)[-1].fault
    assert rig.start().tick().enabled.all()
