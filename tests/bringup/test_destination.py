import shutil
from pathlib import Path

import pytest

from robopg.arm import built_in_arms, load_arm
from robopg.bringup.destination import Destination
from robopg.errors import InputError

CHANGES = {
    "joints": {name: {"motor": {"sign": -1, "offset": 0.25}} for name in ("joint1", "joint2")},
    "gripper": {"open": -0.9, "motor": {"offset": 0.5}},
}


def assert_calibrated(path):
    arm = load_arm(path)
    assert arm.column("motor.offset").tolist() == [0.25, 0.25, 0, 0, 0, 0, 0]
    assert (arm.joints["joint2"].motor.sign, arm.gripper.open, arm.gripper.motor.offset) == (-1, -0.9, 0.5)


def test_a_built_in_arm_gets_a_small_file_that_extends_it(tmp_path):
    Destination("openarm", tmp_path / "new/my.toml").write(CHANGES)
    assert_calibrated(tmp_path / "new/my.toml")
    assert (tmp_path / "new/my.toml").read_text().startswith('extends = "openarm"\n')


def test_a_new_file_finds_the_one_it_extends_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base.toml").write_text('extends = "openarm"\nrate = 100\n')
    Destination("base.toml", Path("arms/left.toml")).write(CHANGES)
    monkeypatch.chdir("/")
    assert_calibrated(tmp_path / "arms/left.toml")
    assert load_arm(tmp_path / "arms/left.toml").rate == 100


@pytest.mark.parametrize(
    "layout",
    [
        "",
        "[joints.joint1.motor]\nid = 11  # mine\n\n[bus]\nfd = false\n\n[joints.joint1.limits]\nspeed = 1\n",
        "[joints.joint1]\nmotor = { id = 11, offset = 3 }  # mine\n",
        "joints.joint1.motor.id = 11  # mine\ngripper.torque = 0.5\n\n[bus]\nfd = false\n",
        "[joints]\njoint1.kp = 50  # mine\njoint3.kp = 50\njoint1.motor.id = 11\n",
        "[joints]\njoint1.kp = 50\njoint2.kp = 50  # mine",
        "joints = { joint1 = { kp = 50 } }  # mine\n",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_update_keeps_comments_and_all_else(layout, newline, tmp_path):
    path = tmp_path / "my.toml"
    path.write_text(f'# Bänk 2\nextends = "openarm"\n{layout}', newline=newline)
    path.chmod(0o640)
    before = load_arm(path)
    Destination(path, None).write(CHANGES)
    assert_calibrated(path)
    after, text = load_arm(path), path.read_text()
    assert (after.bus, after.gripper.torque) == (before.bus, before.gripper.torque)
    for setting in ("kp", "motor.id", "limits.speed"):
        assert (after.column(setting) == before.column(setting)).all()
    assert text.startswith("# Bänk 2\n")
    assert text.count("# mine") == layout.count("# mine")
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_whole_arm_file_changes_only_where_it_must_and_a_link_stays_a_link(tmp_path):
    original, link = built_in_arms()["openarm"], tmp_path / "link.toml"
    link.symlink_to(shutil.copy(original, tmp_path))
    Destination(link, None).write(CHANGES)
    assert_calibrated(link)
    lines = zip(original.read_text().splitlines(), link.read_text().splitlines(), strict=True)
    assert sorted(new.split()[0] for old, new in lines if old != new) == ["motor", "motor", "motor", "open"]
    assert link.is_symlink()


def test_a_built_in_file_is_never_the_destination(tmp_path):
    path = built_in_arms()["openarm"]
    (tmp_path / "link.toml").symlink_to(path)
    for source, out in (("openarm", None), (path, None), ("fr3", path), (tmp_path / "link.toml", None)):
        with pytest.raises(InputError, match="Built-in arms are never changed"):
            Destination(source, out)


def test_another_file_is_never_overwritten_even_if_it_appears_meanwhile(tmp_path):
    out = tmp_path / "my.toml"
    destination = Destination("openarm", out)
    out.write_text("precious")
    for attempt in (lambda: destination.write(CHANGES), lambda: Destination("openarm", out)):
        with pytest.raises(InputError, match="exists"):
            attempt()
    with pytest.raises(InputError, match="Cannot write"):
        Destination("openarm", out / "below.toml")
    assert out.read_text() == "precious"


def test_a_result_that_is_no_valid_arm_replaces_nothing(tmp_path):
    path = tmp_path / "my.toml"
    path.write_text('extends = "openarm"\n')
    with pytest.raises(InputError, match="open and closed must differ"):
        Destination(path, None).write({"gripper": {"open": 0}})
    assert path.read_text() == 'extends = "openarm"\n'
