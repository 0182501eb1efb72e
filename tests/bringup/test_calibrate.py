import math
import re

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.bringup import calibrate
from robopg.bringup.directions import move_of, rest_pose
from robopg.bus import open_bus
from robopg.errors import RobopgError
from tests.bringup.person import Person, motors, variant
from tests.bus.rig import TEST_ARMS, Cable, Rig


def guided(person, out, arm="openarm"):
    return calibrate(arm, person.world.port, out, ask=person, clock=person.world.clock)


def assert_reads_true(person, path):
    arm = load_arm(path)
    for share in (0.03, 0.97):
        pose = arm.column("limits.lower") * (1 - share) + arm.column("limits.upper") * share
        if arm.gripper:
            person.physics.fingers.position = person.arm.gripper.angle(share)
        person.move(pose)
        reading = open_bus(arm, person.world.port, person.world.clock).connect()
        assert reading.position == pytest.approx(pose, abs=0.005)
        assert reading.grip == (pytest.approx(share, abs=0.01) if arm.gripper else None)
    assert not person.world.record().enabled.any()


@pytest.mark.parametrize("real", [*TEST_ARMS, "fr3"], ids=lambda path: getattr(path, "stem", path))
def test_an_arm_file_with_every_sign_and_offset_wrong_is_put_right(real, tmp_path):
    person, path = Person(real), tmp_path / "my.toml"
    lines = [f'extends = "{real}"']
    for name, joint in person.arm.joints.items():
        lines.append(f"joints.{name}.motor = {{ sign = {-joint.motor.sign}, offset = 2.9, homing_offset = 0 }}")
    if gripper := person.arm.gripper:
        lines.append(f"gripper = {{ open = {gripper.angle(0.7)}, motor.sign = {-gripper.motor.sign} }}")
    path.write_text("\n".join(lines))
    guided(person, None, path)
    assert_reads_true(person, path)


def test_motors_mounted_any_way_round_and_across_the_wrap(tmp_path):
    joints = motors(joint1={"offset": 3.1}, joint2={"sign": -1, "offset": -2.9}, joint4={"sign": -1, "offset": 7.0})
    person = Person(variant("openarm", joints=joints, gripper={"open": -1.1, "motor": {"sign": -1, "offset": 2.8}}))
    result = guided(person, tmp_path / "my.toml")
    assert result.arm == load_arm(result.path)
    assert_reads_true(person, result.path)


def test_horns_mounted_across_the_wrap_are_all_named_with_the_homing_offsets_that_cure_them(tmp_path):
    person = Person(variant("so101", joints=motors(shoulder_pan={"offset": 2.5}, elbow_flex={"offset": -2.0})))
    with pytest.raises(RobopgError) as error:
        guided(person, tmp_path / "my.toml", "so101")
    cures = dict(re.findall(r"id (\d), takes .*? set its homing offset to (-?\d+)", str(error.value)))
    assert cures.keys() == {"1", "3"}
    for id, offset in cures.items():
        servo = person.world.device.servos[int(id) - 1]
        servo[servo.family.table.homing_offset] = int(offset)
    assert_reads_true(person, guided(person, str(tmp_path / "my.toml"), "so101").path)


def test_a_gripper_that_turns_its_motor_over_half_a_turn_is_opened_in_parts(tmp_path):
    (tmp_path / "my.toml").write_text('extends = "openarm"\ngripper.motor.gear = 5\n')
    person = Person(variant("openarm", gripper={"motor": {"gear": 5, "sign": -1, "offset": 0.3}}))
    assert_reads_true(person, guided(person, None, tmp_path / "my.toml").path)


def test_the_words_for_an_openarm():
    arm = load_arm("openarm")
    assert "cm down to the tool (every joint at 0°)" in rest_pose(arm)
    elbow = move_of(arm, 3)  # it rests on its lower stop
    assert elbow.angle > 0
    assert elbow.words.endswith("the tool moves forward")


class Clumsy(Person):
    """Gets `slip` wrong the first `times` times that a prompt has `cue`."""

    def __init__(self, cue, slip, times=1):
        super().__init__("openarm")
        self.cue, self.slip, self.times = cue, slip, times

    def act(self, words):
        super().act(words)
        if self.cue in words and self.times:
            self.times -= 1
            self.slip(self)

    def put(self, **angles):
        for name, angle in angles.items():
            self.physics.position[list(self.arm.joints).index(name)] = angle


def shake(person):
    clock, sleep, until = person.world.clock, person.world.clock.sleep_until, person.world.clock.now() + 0.4

    def shaking(moment):
        person.put(joint5=0.05 * math.sin(20 * moment) * (moment < until))
        sleep(moment)
        if moment >= until:
            clock.sleep_until = sleep

    clock.sleep_until = shaking


@pytest.mark.parametrize(
    ("cue", "slip", "complaint"),
    [
        ("Put the arm in", shake, "joint5 was still moving."),
        ("turn joint2", lambda person: person.put(joint2=0.035), "joint2, id 2, moved by only 2°."),
        ("turn joint2", lambda person: person.put(joint2=1.571), "joint2, id 2, moved by 90°."),
        ("turn joint3", lambda person: person.put(joint3=0, joint5=-0.5), "joint5, id 5, moved, and joint3, id 3, did"),
        ("turn joint1", lambda person: person.put(joint6=0.49), "joint6 moved too, by 28°."),
        ("Open the", lambda person: setattr(person.physics.fingers, "position", 0), "The gripper, id 8, did not move."),
        ("back in", lambda person: person.put(joint7=0.175), "joint7 is 10° from where it rested"),
    ],
)
def test_a_slip_is_named_and_the_step_asked_again(cue, slip, complaint, tmp_path):
    person = Clumsy(cue, slip)
    arm = guided(person, tmp_path / "my.toml").arm
    (_, again) = (words for words in person.prompts if cue in words)
    assert again.startswith(complaint)
    assert (arm.column("motor.sign") == 1).all()
    assert arm.column("motor.offset") == pytest.approx(0, abs=0.002)


def test_swapped_ids_are_named_and_nothing_is_written(tmp_path):
    person = Person(variant("openarm", joints=motors(joint5={"id": 6}, joint6={"id": 5})))
    with pytest.raises(RobopgError, match=r"swapped: set joint5's motor.id to 6, and correct joint6's"):
        guided(person, tmp_path / "my.toml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [("frozen", "moved by only 0°.*Gave up"), ("silent", "stopped answering"), ("hot", "joint1, id 1, is hot")],
)
def test_a_motor_that_fails_meanwhile_ends_it(fault, message, tmp_path):
    person = Clumsy("Put the arm in", lambda person: person.world.inject(f"{fault},joint=joint1"))
    with pytest.raises(RobopgError, match=message):
        guided(person, tmp_path / "my.toml")
    assert not list(tmp_path.iterdir())


def test_a_missing_motor_is_reported_before_the_first_prompt(tmp_path):
    person = Person(variant("openarm", gripper=False))
    with pytest.raises(RobopgError, match="gripper = false"):
        guided(person, tmp_path / "my.toml")
    assert not person.prompts


@pytest.mark.parametrize("path", TEST_ARMS, ids=lambda path: path.stem)
def test_an_arm_that_is_holding_is_refused_and_goes_on_holding(path, tmp_path):
    arm = load_arm(path)
    rig = Rig(arm, pose=arm.column("home")).start()
    rig.run(0.3)
    with pytest.raises(RobopgError, match="has torque on"):
        calibrate(path, rig.world.port, tmp_path / "my.toml", ask=pytest.fail, clock=rig.clock)
    rig.wait(0.5)
    assert all(rig.physics.enabled)
    assert np.abs(rig.physics.position - arm.column("home")).max() < 0.06


def test_a_gripper_whose_reply_comes_after_the_joints_is_not_taken_to_be_moving(tmp_path):
    person, waiting, instants = Person("openarm"), bytearray(), set()

    def a_line_at_a_time(data):
        waiting.extend(data)
        now = person.world.clock.now()
        size = len(waiting) if not person.prompts else 0 if now in instants else waiting.find(b"\r") + 1
        instants.add(now)
        line, waiting[:size] = bytes(waiting[:size]), b""
        return line

    cable = Cable(person.world.port)
    cable.inward = a_line_at_a_time
    calibrate("openarm", cable, tmp_path / "my.toml", ask=person, clock=person.world.clock)
    assert len(person.prompts) == 11
