import pytest

from robopg.arm import Arm, load_arm
from robopg.errors import InputError


def written(folder, text, name="arm.toml"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def test_a_file_changes_only_what_it_names(tmp_path):
    written(tmp_path, 'extends = "openarm"\n[joints.joint2]\nmotor.offset = 0.5\n', "calibrated.toml")
    arm = load_arm(written(tmp_path, 'extends = "calibrated.toml"\njoints.joint2.limits.speed = 0.4\n'))
    joint, original = arm.joints["joint2"], load_arm("openarm").joints["joint2"]
    assert (joint.motor.offset, joint.limits.speed, joint.motor.id) == (0.5, 0.4, 2)
    assert joint.link == original.link
    assert list(arm.joints) == list(load_arm("openarm").joints)


def test_false_takes_away_a_floor_or_a_keep_out(tmp_path):
    arm = load_arm(written(tmp_path, 'extends = "openarm"\n[workspace]\nfloor = false\nkeep_out.head = false\n'))
    assert arm.workspace.floor is None
    assert list(arm.workspace.keep_out) == ["column", "foot"]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load_arm(written(tmp_path, '\ufeff# mine\r\n\r\nextends = "OpenArm"\r\n')) == load_arm("openarm")


@pytest.mark.parametrize("name", ["openarm", "fr3"])
def test_an_arm_survives_the_json_that_policies_and_logs_keep_it_in(name):
    assert Arm.parse_json(load_arm(name).model_dump_json(), "test") == load_arm(name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("joints.joint1.limits.sped = 1", r"unknown setting 'joints.joint1.limits.sped'. Did you mean 'speed'\?"),
        ("joints.joint1.limits.speed = nan", "joints.joint1.limits.speed = nan"),
        ("joints.joint1.limits.speed = 3", "above rated_speed"),
        ("joints.joint1.kp = true", "joints.joint1.kp: needs a number"),
        ("joints.joint1.limits.margin = 9", "no range is left"),
        ("joints.joint4.home = 90", "home 90.0 is outside"),
        ("joints.joint2.motor.id = 1", "joint1 and joint2 both have motor id 1"),
        ("joints.jiont2.kp = 1", "joints.jiont2.link is missing"),
        ("workspace.keep_out.table = { low = [0, 0, 1], high = [1, 1, 0] }", "low must be below high"),
        ("rate = 1,5", "not valid TOML.*: 'rate = 1,5'"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, line, message):
    with pytest.raises(InputError, match=message) as error:
        load_arm(written(tmp_path, f'extends = "openarm"\n{line}\n'))
    assert "arm.toml" in str(error.value)
    assert "\n" not in str(error.value)


def test_a_file_cannot_extend_itself(tmp_path):
    with pytest.raises(InputError, match="extends itself"):
        load_arm(written(tmp_path, 'extends = "arm.toml"'))


def test_a_misspelt_name_gets_the_right_one():
    with pytest.raises(InputError, match="Did you mean 'openarm'"):
        load_arm("opnarm")


def test_an_empty_file_is_never_taken_for_the_defaults(tmp_path):
    with pytest.raises(InputError, match="it is empty"):
        load_arm(written(tmp_path, "\r\n"))


def test_a_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit"):
        load_arm(written(tmp_path, "#" * 2**21))
