"""What connecting refuses, and what a survey finds."""

import pytest

from robopg.bus import BusError, open_bus, survey
from robopg.bus.dynamixel import table as dynamixel_items
from robopg.bus.feetech import table as feetech_items
from robopg.bus.registers.packets import READ, Parser
from robopg.errors import InputError
from tests.bus.rig import Rig, changed

D, F = dynamixel_items.TABLE, feetech_items.TABLE


def refusal(rig):
    with pytest.raises(BusError) as error:
        rig.bus.connect()
    assert "\n" not in str(error.value)
    packets = Parser(rig.world.device.servos[0].family.codec).feed(b"".join(rig.cable.writes))
    assert {packet.code for packet in packets} == {READ}
    return str(error.value)


@pytest.mark.parametrize(
    ("name", "item", "value", "words"),
    [
        ("dynamixel", D.model, 1020, "is model XM430-W350, not XM540-W150"),
        ("dynamixel", D.model, 12, "is model number 12"),
        ("dynamixel", D.mode, 5, "operating mode 5. Set it to 3 (position) or 4 (extended position)"),
        ("dynamixel", dynamixel_items.DRIVE_MODE, 1, "reverse"),
        ("dynamixel", dynamixel_items.DRIVE_MODE, 8, "torque on by goal update"),
        ("dynamixel", dynamixel_items.SECOND_ID, 4, "also obeys id 4"),
        ("dynamixel", D.homing_offset, -70, "homing offset of -70, not 0. Run robopg calibrate"),
        (
            "dynamixel",
            D.max_position,
            2900,
            "takes positions 0 to 2900, but its range in the arm file needs 1024 to 3072",
        ),
        ("dynamixel", D.max_duty, 400, "gives at most 3.3 N·m"),
        ("dynamixel", D.max_temperature, 55, "cuts its torque at 55 °C"),
        ("dynamixel", D.errors, 0x28, "reports an encoder fault and overload"),
        ("feetech", F.model, 777, "is model STS3215, not STS3250"),
        ("feetech", F.mode, 3, "operating mode 3"),
        ("feetech", F.homing_offset, -1200, "homing offset of -1200, not 0. Run robopg calibrate"),
        ("feetech", F.max_position, 0, "takes positions 0 to 0"),
        ("feetech", feetech_items.RESOLUTION, 2, "angular resolution of 2"),
        ("feetech", F.max_duty, 500, "gives at most 2.45 N·m"),
    ],
)
def test_a_setting_that_does_not_fit_is_refused_and_nothing_is_written(request, name, item, value, words):
    rig = Rig(request.getfixturevalue(name))
    rig.world.device.servos[2][item] = value
    message = refusal(rig)
    assert "joint3, id 3," in message
    assert words in message


@pytest.mark.parametrize(
    ("joint", "words"),
    [
        ({"kp": 5000}, "can give a kp of"),
        ({"kp": 0.1}, "can give a kp of"),
        ({"limits": {"torque": 1, "effort": 0.5}}, "turns at most"),
        ({"motor": {"offset": 2}}, "its range in the arm file needs"),
    ],
)
def test_an_arm_file_that_asks_too_much_is_refused(arm, joint, words):
    assert words in refusal(Rig(changed(arm, joints={"joint3": joint})))


def test_a_supply_far_under_the_servos_rating_is_refused_unless_the_arm_file_allows_it(feetech):
    unstated, allowed = (Rig(changed(feetech, bus={"voltage": volts})) for volts in (None, [5, 13]))
    for rig in (unstated, allowed):
        rig.world.inject("low_voltage,joint=joint3,size=0.5")
        rig.wait(0.01)
    assert "joint3, id 3, has 6 V, and a STS3250 is made for 12" in refusal(unstated)
    assert allowed.bus.connect().fault is None


def test_a_feetech_gripper_may_not_squeeze_into_its_overload_rule(feetech):
    assert "Lower gripper.torque in the arm file to under 2.35" in refusal(
        Rig(changed(feetech, gripper={"torque": 2.5}))
    )


def test_a_feetech_servo_that_has_counted_a_turn_is_refused(feetech):
    rig = Rig(feetech)
    rig.world.device.servos[2][feetech_items.PHASE] |= 0x10
    rig.physics.position[2] = 3.3
    assert "counts whole turns" in refusal(rig)


def test_the_factorys_return_delay_is_refused_with_the_arithmetic(dynamixel):
    rig = Rig(dynamixel)
    for servo in rig.world.device.servos:
        servo[D.return_delay] = 250
    message = refusal(rig)
    assert "(54 + 50 bytes out + 263 back) × 10 bits at 2000000 baud + 4.00 ms of return delays = 5.83 ms" in message
    assert "return delay to 0" in message


def test_the_arithmetic_is_that_of_the_longest_tick(arm):
    rig, heard = Rig(arm).start(), []
    rig.run(0.1)
    rig.cable.inward = lambda data: heard.append(len(data)) or data
    rig.run(0.1)
    with pytest.raises(InputError) as error:
        open_bus(changed(arm, rate=1000), rig.cable, rig.clock)
    first, _, second, _, _, _, back = str(error.value).split("(")[1].split()[:7]
    assert (int(first) + int(second), int(back)) == (len(rig.cable.writes[-1]), max(heard))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"bus": {"baud": 921600}}, "servos take only"),
        ({"bus": {"watchdog": 3}}, "watchdog"),
        ({"joints": {"joint1": {"motor": {"id": 254}}}}, "past the last"),
        ({"joints": {"joint1": {"motor": {"model": "AX-12"}}}}, "has model 'AX-12', not one of"),
    ],
)
def test_an_impossible_arm_file_is_bad_input(arm, changes, words):
    rig = Rig(arm)
    with pytest.raises(InputError, match=words):
        open_bus(changed(arm, **changes), rig.cable, rig.clock)


def test_a_survey_that_has_found_every_motor_tries_no_other_baud_rate(arm):
    rig, bauds = Rig(arm), set()
    rig.cable.set_baud = bauds.add
    assert (len(survey(arm, rig.cable, rig.clock)), bauds) == (8, {arm.bus.baud})


def test_a_survey_finds_strays_at_other_ids_and_baud_rates_through_an_echo(arm):
    rig = Rig(arm)
    stray, table = rig.world.device.servos[4], rig.world.device.servos[4].family.table
    stray[table.id], stray[table.baud] = 200, stray.family.bauds.index(57600)
    echoes = []
    rig.cable.outward = lambda data: echoes.append(data) or data
    rig.cable.inward = lambda data: b"".join(echoes.pop(0) for _ in list(echoes)) + data
    found = {servo.id: servo for servo in survey(arm, rig.cable, rig.clock)}
    assert sorted(found) == [1, 2, 3, 4, 6, 7, 8, 200]
    assert (found[200].bus, found[7].bus) == ({"baud": 57600}, {"baud": arm.bus.baud})
    assert found[7].model == arm.joints["joint7"].motor.model
    assert found[200].settings.items() >= {"torque": "off", "position": pytest.approx(2048, abs=1)}.items()
    with pytest.raises(BusError, match=r": joint5, id 5, did not answer .*; ids 1, 2, 3, 4, 6, 7, 8 did"):
        rig.bus.connect()
