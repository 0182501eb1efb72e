"""Questions, servo presets, and `arm show`."""

import json
import re

import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from robopg.arm import built_in_arms, load_arm
from robopg.bringup import calibrate
from robopg.cli import app
from robopg.errors import InputError
from robopg.importing import examine, new_arm
from robopg.importing.servos import presets
from tests.bringup.person import Person, variant
from tests.importing.models import write_urdf


def test_answers_are_taken_and_a_wrong_one_is_asked_again(tmp_path):
    typed = ["0, 0, 0.15", "XM430-W35", "xm430-w350", "0.5", "none", "", "0 0 9 0 0", "[0, 0.5, 1, 0.5, 0]"]
    done = CliRunner().invoke(
        app, ["arm", "new", str(write_urdf(tmp_path)), "--out", str(tmp_path / "arm.toml"), "--json"], "\n".join(typed)
    )
    result, arm = json.loads(done.stdout), load_arm(tmp_path / "arm.toml")
    assert (done.exit_code, arm.bus.stay_on, "would fall" in result["assumed"]["bus.stay_on"]) == (0, True, True)
    (tmp_path / "off.toml").write_text('extends = "arm.toml"\nbus.stay_on = false')
    assert "nothing holds j2, j3" in examine(tmp_path / "off.toml").problems[0]
    assert "Did you mean 'xm430-w350'" in done.stderr
    assert "j3 can be from -2 to 2 rad" in done.stderr
    assert (arm.tool, arm.workspace.floor, arm.column("rest").tolist()) == ((0, 0, 0.15), None, [0, 0.5, 1, 0.5, 0])
    assert {"tool", "joints.j2.limits.speed", "joints.j2.home", "joints.j2.rest"} & {*result["assumed"]} == {
        "joints.j2.home"
    }
    servo = arm.joints["j2"]
    assert (arm.bus.protocol, servo.motor.id, servo.limits.torque, servo.limits.speed) == ("dynamixel", 2, 4.1, 0.5)
    assert (servo.kp, servo.kd, servo.free_speed) == pytest.approx((19, 0.85, 4.8), rel=0.02)


def test_no_file_is_overwritten_and_none_is_written_without_answers(tmp_path):
    model = write_urdf(tmp_path)
    before = model.read_bytes()
    with pytest.raises(InputError, match="exists"):
        new_arm(model, model)
    done = CliRunner().invoke(app, ["arm", "new", str(model), "--out", str(tmp_path / "arm.toml")], "")
    assert "Add --yes" in str(done.exception)
    assert (model.read_bytes(), (tmp_path / "arm.toml").exists()) == (before, False)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"tool": "lnik5"}, "--tool: .*Did you mean 'link5'"),
        ({"speed": "0,5"}, "--speed: .*with a point for decimals"),
        ({"floor": float("nan")}, "--floor: .*not a number"),
        ({"servo": "STS3215 STS3250"}, "one for each of the 5 joints"),
        ({"servo": "STS3215 " + "STS3250 " * 4}, "cannot share a supply"),
        ({"servo": "XL430-W250 " + "STS3250 " * 4}, "cannot share a bus"),
        ({"last": "j9"}, "which end in j5"),
    ],
)
def test_a_wrong_flag_is_named(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        new_arm(write_urdf(tmp_path), tmp_path / "arm.toml", **flags)


def test_a_hinged_gripper_gets_the_last_servo_and_is_calibrated_whichever_way_it_opens(tmp_path):
    made = new_arm(write_urdf(tmp_path), tmp_path / "arm.toml", servo="XM430-W350 " * 5 + "XL430-W250")
    motor = made.arm.gripper.motor
    assert (made.problems, motor.id, motor.model, load_arm(made.path)) == ([], 6, "XL430-W250", made.arm)
    person = Person(variant(made.arm, gripper={"open": 1.0, "motor": {"sign": -1}}))
    found = calibrate(made.path, person.world.port, ask=person, clock=person.world.clock).arm.gripper
    assert (found.motor.sign, found.open) == (-1, pytest.approx(1.0, abs=0.01))


def test_so101_has_its_servos_preset():
    joint, preset = load_arm("so101").joints["elbow_flex"], presets()["STS3215"]
    own = joint.limits.torque, joint.free_speed, joint.kp, joint.kd, *dict(joint.drivetrain).values(), joint.deadband
    assert own == pytest.approx((*preset.drive, preset.deadband), rel=0.02)


def test_servos_too_weak_for_the_arm_are_a_problem(tmp_path):
    made = new_arm(write_urdf(tmp_path, mass=1), tmp_path / "arm.toml", servo="XL330-M077")
    assert any("over its effort" in problem for problem in made.problems)


@pytest.mark.parametrize("name", built_in_arms())
def test_the_built_in_arms_are_sound(name):
    found = examine(name)
    assert (found.problems, found.notes) == ([], [])
    assert found.reachable > 0.9


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("workspace.keep_out.cup = { low = [0.28, -0.1, 0], high = [0.4, 0.1, 0.2] }", "At home, wrist_roll .* of cup"),
        ("joints.elbow_flex.rest = 1.2", "nothing holds elbow_flex:"),
        ("payload = 0.5", "elbow_flex takes .* over its effort"),
        ("joints.elbow_flex.kp = 3", "elbow_flex sags"),
        ("workspace.clearance = 0.04", r"tool sags by up to 0\.05\d* m, over workspace.clearance"),
        ("workspace.clearance = 0.059", r"softest gains .* sags 0\.0\d* m into"),
        ("workspace.box = false", r"softest gains .* sags 0\.0\d* m into"),
        ("joints.elbow_flex.limits.speed = 3", "elbow_flex has 0.844 N·m left at full speed"),
        ("joints.elbow_flex.kp = 300", "elbow_flex, id 3, can give a kp of"),
        ("goal_box = { low = [1, 1, 1], high = [2, 2, 2] }", "next to nothing of goal_box"),
    ],
)
def test_a_file_that_reads_well_but_cannot_work_has_a_problem(tmp_path, line, problem):
    (tmp_path / "arm.toml").write_text(f'extends = "so101"\n{line}')
    assert re.search(problem, "\n".join(examine(tmp_path / "arm.toml").problems))


def test_a_misspelt_name_to_ignore_is_refused(tmp_path):
    (tmp_path / "arm.toml").write_text('extends = "so101"\nworkspace.ignore = [["shoulder_pan", "flor"]]')
    with pytest.raises(InputError, match=r"'flor', which names nothing\. Did you mean 'floor'"):
        load_arm(tmp_path / "arm.toml")


def test_show_draws_even_an_unsound_arm_and_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text('extends = "openarm"\nworkspace.floor = -0.5\nworkspace.keep_out.foot = false')
    done = CliRunner().invoke(app, ["arm", "show", "mine.toml", "--json"])
    result = json.loads(done.stdout)
    assert (done.exit_code, result["ok"], result["picture"]) == (1, False, "mine.arm.png")
    assert {problem.split(",")[0] for problem in result["problems"]} == {"At rest"}
    colours = imread("mine.arm.png")[..., :3].reshape(-1, 3)
    assert (colours[:, 1] > colours[:, [0, 2]].max(axis=1) + 0.08).sum() > 400  # the green goal box
