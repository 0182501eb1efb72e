from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.bringup import check
from robopg.bus import PROTOCOLS
from robopg.errors import InputError
from tests.bringup.person import limp, motors, variant
from tests.bus.rig import TEST_ARMS, Rig

FEETECH = Path(__file__).parents[1] / "arms/feetech.toml"
every_bus = pytest.mark.parametrize("arm", TEST_ARMS, ids=lambda path: path.stem)


def checked(arm, real=None, *faults):
    world = limp(real or arm)
    for fault in faults:
        world.inject(fault)
    world.clock.sleep_until(0.01)
    checkup = check(arm, world.port, clock=world.clock)
    assert not world.record().enabled.any()
    return checkup


def problem(*arguments):
    checkup = checked(*arguments)
    assert not checkup.ok
    (only,) = checkup.problems
    return only


@every_bus
def test_a_sound_arm_passes(arm):
    checkup, arm = checked(arm), load_arm(arm)
    assert (checkup.problems, checkup.notes) == ([], [])
    assert [joint.position for joint in checkup.joints] == pytest.approx(arm.column("rest"), abs=0.003)
    assert {(joint.answered, joint.torque_on, joint.temperature) for joint in checkup.joints} == {(True, False, 30)}
    assert checkup.gripper.position == pytest.approx(arm.gripper.closed, abs=0.003)
    assert checkup.round_trip.lost == 0
    assert 0 < checkup.round_trip.median <= arm.tick


@every_bus
def test_an_arm_that_is_holding_goes_on_holding(arm):
    arm = load_arm(arm)
    rig = Rig(arm, pose=arm.column("home")).start()
    rig.run(0.3)
    checkup = check(arm, rig.world.port, clock=rig.clock)
    assert checkup.ok
    assert "Torque is on" in checkup.notes[0]
    assert all(rig.physics.enabled)
    assert np.abs(rig.physics.position - arm.column("home")).max() < 0.06


@every_bus
@pytest.mark.parametrize("fault", ["silent", "wrong_mode", "hot"])
def test_a_faulty_motor_is_named(arm, fault):
    assert "joint3, id 3," in problem(arm, None, f"{fault},joint=joint3")


def test_a_wrong_id_points_to_the_stranger():
    found = problem("openarm", variant("openarm", joints=motors(joint4={"id": 12})))
    assert found.startswith("joint4, id 4, did not answer. Not in the arm file: id 12 (DM4340, fd = true).")


def test_a_servo_too_many_is_only_noted():
    checkup = checked(variant("openarm", gripper=False), "openarm")
    assert checkup.ok
    assert "id 8 (DM4310" in checkup.notes[0]


def test_a_wrong_model():
    found = problem(variant("openarm", joints=motors(joint3={"model": "DM8009"})), "openarm")
    assert found.startswith("joint3, id 3, is a DM4340, and the arm file says DM8009.")


def test_classic_can_where_the_file_says_fd():
    assert "answer only with fd = false" in problem("openarm", variant("openarm", bus={"fd": False}))


def test_a_whole_bus_at_another_baud_rate():
    assert "answer only with baud = 115200" in problem(FEETECH, variant(FEETECH, bus={"baud": 115200}))


def test_one_servo_at_another_baud_rate():
    world = limp(FEETECH)
    servo = world.device.servos[4]
    servo[servo.family.table.baud] = 1
    (found,) = check(FEETECH, world.port, clock=world.clock).problems
    assert "is set to baud = 500000. Set it to baud = 1000000" in found


def test_no_power():
    assert problem("openarm", None, "silent", "silent,joint=gripper").startswith("Nothing answered on the emulator")


def test_an_offset_that_puts_a_joint_past_its_stop():
    found = problem("openarm", variant("openarm", joints=motors(joint4={"offset": 0.4})))
    assert "joint4 reads -0.40 rad" in found
    assert "robopg calibrate" in found


def test_an_offset_inside_the_range_is_noted():
    checkup = checked("openarm", variant("openarm", joints=motors(joint3={"offset": 0.4})))
    assert checkup.ok
    assert checkup.notes[0].startswith("Not at rest: joint3.")


def test_a_gripper_past_its_ends():
    assert "opening of -0.51" in problem("openarm", variant("openarm", gripper={"motor": {"offset": -0.4}}))


def test_a_rate_that_the_bus_cannot_carry():
    assert "cannot carry rate = 1000" in problem(variant(FEETECH, rate=1000), FEETECH)


def test_a_noisy_line():
    assert "group reads were not answered" in problem("openarm", None, "lost,size=0.03,way=replies")


class SlowAdapter:
    name = "/dev/ttyUSB7"

    def __init__(self, world, release):
        self.world, self.release, self.kept = world, release, deque()
        self.write, self.set_baud = world.port.write, world.port.set_baud

    def read(self):
        now = self.world.clock.now()
        self.kept.append((self.release(now), self.world.port.read()))
        return b"".join(self.kept.popleft()[1] for _ in range(sum(due <= now for due, _ in self.kept)))


@pytest.mark.parametrize(
    ("release", "advice"),
    [
        (lambda now: (now // 0.016 + 1) * 0.016, "tee /sys/bus/usb-serial/devices/ttyUSB7/latency_timer"),
        (lambda now: now + 0.007, "Lower rate to 1"),
    ],
)
def test_a_slow_adapter(release, advice):
    world = limp("openarm")
    (found,) = check("openarm", SlowAdapter(world, release), clock=world.clock).problems
    assert "a tick at rate = 200 has 5.0 ms" in found
    assert advice in found


def test_a_bus_with_no_survey_is_still_checked(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "damiao", replace(PROTOCOLS["damiao"], survey=None))
    assert checked("openarm").joints[0].answered
    assert "joint2, id 2," in problem("openarm", None, "silent,joint=joint2")


def test_a_missing_port_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no such port"):
        check("openarm", tmp_path / "tty")
