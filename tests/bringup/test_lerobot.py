import json
from pathlib import Path

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.bringup import calibrate
from robopg.bus import open_bus, survey
from robopg.bus.axis import axes
from robopg.errors import InputError, RobopgError
from tests.bringup.person import Person, motors, variant

ARMS = Path(__file__).parents[1] / "arms"


def recorded(person):
    """What LeRobot would write: each servo's own present position at its two stops."""
    arm, ends = person.arm, []
    for limit, opening in (("limits.lower", 0), ("limits.upper", 1)):
        person.physics.fingers.position = arm.gripper.angle(opening)
        person.move(arm.column(limit))
        ends.append({servo.id: servo.settings for servo in survey(arm, person.world.port, person.world.clock)})
    person.move(arm.column("rest"))
    entries = {}
    for id in (axis.motor.id for axis in axes(arm)):
        low, high = sorted(end[id]["position"] for end in ends)
        homing = ends[0][id]["homing offset"]
        entries[f"motor_{id}"] = {
            "id": id,
            "drive_mode": 0,
            "homing_offset": homing,
            "range_min": low,
            "range_max": high,
        }
    return entries


def imported(person, folder, entries, arm="feetech"):
    (folder / "lerobot.json").write_text(entries if isinstance(entries, str) else json.dumps(entries, indent=4))
    source = arm if arm == "openarm" else ARMS / f"{arm}.toml"
    port, clock = person.world.port, person.world.clock
    return calibrate(source, port, folder / "my.toml", lerobot=folder / "lerobot.json", clock=clock)


@pytest.fixture(scope="module")
def feetech():
    person = Person(ARMS / "feetech.toml")
    return person, recorded(person)


@pytest.mark.parametrize("name", ["feetech", "dynamixel"])
def test_an_import_makes_the_arm_read_true(name, tmp_path):
    joints = motors(joint1={"offset": 1.3, "homing_offset": -50}, joint4={"offset": 0.8, "homing_offset": 412})
    gripper = {"open": -1.2, "motor": {"offset": -0.5, "homing_offset": 90}}
    person = Person(variant(ARMS / f"{name}.toml", joints=joints, gripper=gripper))
    result = imported(person, tmp_path, recorded(person), name)
    pose = person.arm.column("home") + 0.3
    person.physics.fingers.position = -0.3
    person.move(pose)
    reading = open_bus(load_arm(result.path), person.world.port, person.world.clock).connect()
    assert reading.position == pytest.approx(pose, abs=0.005)
    assert reading.grip == pytest.approx(0.25, abs=0.005)
    assert "no signs" in result.notes[0]
    assert not person.world.record().enabled.any()


def test_doubts_are_told(feetech, tmp_path):
    person, entries = feetech
    wider = {"range_min": entries["motor_5"]["range_min"] - 57, "range_max": entries["motor_5"]["range_max"] + 57}
    full_turn = entries["motor_3"] | {"range_min": 0, "range_max": 4095}
    result = imported(person, tmp_path, entries | {"motor_3": full_turn, "motor_5": entries["motor_5"] | wider})
    assert result.notes[1].startswith("joint3, id 3, has no stops recorded")
    assert result.notes[2].startswith("joint5, id 5, may be off by 5°")
    assert np.abs(result.arm.column("motor.offset") - person.arm.column("motor.offset")).max() < 0.003


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"drive_mode": 1}, "joint3, id 3, has drive_mode 1"),
        ({"homing_offset": 7}, "homing_offset of 7 here and of 0 in the servo"),
        ({"range_min": 2000, "range_max": 2512}, "spans 45° here and 180° in the arm file"),
        ({"range_min": 3000, "range_max": 1000}, "not in steps"),
        ({"range_min": 10**400, "range_max": 10**400 + 2048}, "not in steps"),
        ({"id": 30}, "joint3, id 3, has 0 entries"),
        ({"id": 2}, "joint2, id 2, has 2 entries"),
        ({"range_max": None}, "motor_3: range_max = None"),
        ({"range_mx": 1}, "Did you mean 'range_max'"),
    ],
)
def test_what_is_ambiguous_is_refused(feetech, change, message, tmp_path):
    person, entries = feetech
    with pytest.raises(InputError, match=message):
        imported(person, tmp_path, entries | {"motor_3": entries["motor_3"] | change})
    assert not (tmp_path / "my.toml").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[1]", "not a LeRobot calibration"),
        ('{"a": {}, "a": {}}', "'a' is there twice"),
        ('{"calib_mode": ["DEGREE"], "homing_offset": [1024], "motor_names": ["elbow"]}', "older format"),
        ('{"joint1": {"id": 2, "drive_mode": 0, "homing_offset": 0, "range_min": 1, "range_max": 9}}', "has id 2 here"),
    ],
)
def test_other_files_are_refused(feetech, text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        imported(feetech[0], tmp_path, text)


def test_an_openarms_file_holds_nothing_to_import(feetech, tmp_path):
    with pytest.raises(InputError, match="keeps its zero in the motors"):
        imported(feetech[0], tmp_path, {}, "openarm")


def test_a_homing_offset_that_position_mode_ignores_is_refused(tmp_path):
    person = Person(variant(ARMS / "dynamixel.toml", joints=motors(joint3={"homing_offset": 1500})))
    with pytest.raises(InputError, match="joint3, id 3, ignores so large a homing_offset"):
        imported(person, tmp_path, recorded(person), "dynamixel")


def test_a_range_that_the_servo_cannot_drive_is_not_written(feetech, tmp_path):
    person, entries = feetech
    across_the_wrap = entries["motor_3"] | {"range_min": 2500, "range_max": 4548}
    with pytest.raises(RobopgError, match=r"could not be driven, so nothing was written.*joint3"):
        imported(person, tmp_path, entries | {"motor_3": across_the_wrap})
    assert not (tmp_path / "my.toml").exists()
