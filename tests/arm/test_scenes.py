import re

import mujoco
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from scipy.spatial.transform import Rotation

from robopg.arm import Placement, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.kinematics import Kinematics
from robopg.control.envelope import Envelope
from robopg.errors import InputError
from robopg.importing import examine
from robopg.importing.poses import anywhere
from robopg.report.arm import show_arm
from robopg.report.drawing import PURPLE
from robopg.simulate.model import build_model
from tests.arm.test_file import written

STICK = "hand.capsules = [{ start = [0, 0, -0.1], end = [0, 0, -0.3], radius = 0.01 }]"
GOALS = "goal_box = { low = [0, 0, 0], high = [1, 1, 1] }"


def scene(folder, *lines, base="openarm-table", name="arm.toml"):
    return load_arm(written(folder, "\n".join([f'extends = "{base}"', *lines]), name))


def test_a_placement_turns_as_scipy_does():
    rng = np.random.default_rng(0)
    for rpy, position, point in rng.uniform(-3, 3, (20, 3, 3)):
        placement, turn, own = (
            Placement(position=position, rpy=rpy),
            Rotation.from_euler("xyz", rpy),
            Rotation.random(rng=rng),
        )
        pose = placement.outward(inner := np.r_[point, own.as_quat(scalar_first=True)])
        assert pose[:3] == pytest.approx(turn.apply(point) + position)
        assert Rotation.from_quat(pose[3:], scalar_first=True).approx_equal(turn * own)
        assert placement.inverse.outward(pose) == pytest.approx(inner)


@pytest.mark.parametrize(
    ("base", "rpy", "lines"),
    [
        ("openarm-table", [0, 0, 1.57], []),
        ("fr3", [0, 0, 0], []),
        ("so101", [3.1416, 0, -1.5708], ["workspace.floor = false", "bus.stay_on = true"]),
    ],
)
def test_all_that_is_inherited_moves_with_the_arm(tmp_path, base, rpy, lines):
    moved = scene(tmp_path, *lines, f"mounting = {{ position = [0.3, -2, 0.7], rpy = {rpy} }}", base=base)
    plain = scene(tmp_path, *lines, base=base)
    turn, poses = Rotation.from_euler("xyz", np.round(np.divide(rpy, np.pi / 2)) * np.pi / 2), anywhere(plain, 200)
    poses[::2] = (poses[::2] + 3 * plain.column("home")) / 4
    before, after = (Kinematics(arm).tool(poses) for arm in (plain, moved))
    assert after == pytest.approx(turn.apply(before) + np.array([0.3, -2, 0.7]))
    assert Envelope(moved).room(poses) == pytest.approx(Envelope(plain).room(poses), abs=1e-6)
    assert moved.goal_box.contains(after).tolist() == plain.goal_box.contains(before).tolist()
    assert plain.goal_box.contains(before).any()


def test_gravity_is_the_rooms_in_the_envelope_and_the_simulator_alike(tmp_path):
    lines = GOALS, "workspace = { floor = -1, box = false }", "bus.stay_on = true", "mounting.rpy = [0.3, 1, 0.2]"
    arm, pose = scene(tmp_path, *lines, base="so101"), np.linspace(-0.5, 0.5, 5)
    upright, tilted = build_model(load_arm("so101"), 0.005), build_model(arm, 0.005)
    upright.opt.gravity = Rotation.from_euler("xyz", [0.3, 1, 0.2]).inv().apply(upright.opt.gravity)
    for model in upright, tilted:
        (data := mujoco.MjData(model)).qpos = pose
        mujoco.mj_forward(model, data)
        assert Dynamics(arm).gravity(pose) == pytest.approx(data.qfrc_bias, abs=1e-6)


def test_a_files_own_shapes_are_in_the_room_and_a_later_file_moves_nothing_again(tmp_path):
    cup = "workspace.keep_out.cup = { low = [1, 1, 0], high = [2, 2, 1] }"
    scene(tmp_path, "camera.position = [1, 0, 0]", name="seen.toml")
    arm = scene(tmp_path, "mounting = { position = [0, 0, 0.698], rpy = [0, 0, 1.5708] }", cup, base="seen.toml")
    assert (arm.workspace.floor, arm.table.top, arm.workspace.keep_out["cup"].low) == (0, 0.338, (1, 1, 0))
    assert arm.camera.outward([1, 0, 0]) == pytest.approx([0, 2, 0.698])
    assert scene(tmp_path, base="arm.toml", name="later.toml") == arm
    with pytest.raises(InputError, match=r"has a \[mounting\] too"):
        scene(tmp_path, "mounting.position = [0, 0, 1]", base="arm.toml", name="later.toml")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["mounting.rpy = [0, 0, 0.5]"], r": goal_box, table.box, workspace.box, \S+column, \S+head, \S+foot\.$"),
        (["mounting.rpy = [0, 1.5708, 0]"], r": table.box, workspace.floor\.$"),
        (["mounting.rpy = [0, 1.5708, 0]", "table = false", "workspace.floor = -2"], "may then fall"),
        (["mounting.rpy = [0, 0, 90]"], "radians"),
        (["mounting.position = [0, 0, 698]"], "mounting: position.2"),
        (["mounting = { rpy = [0, 0, 1], orientation = [1, 0, 0, 0] }"], "not both"),
        (["mounting.orientation = [0, 0, 0, 0]"], "length 1"),
        (["mounting.postion = [0, 0, 1]"], "Did you mean 'position'"),
        (["mounting = 3"], "mounting"),
    ],
)
def test_a_mounting_that_is_unclear_or_unsafe_is_refused(tmp_path, lines, words):
    with pytest.raises(InputError, match=words):
        scene(tmp_path, *lines)


def test_a_box_that_could_not_move_is_never_completed_from_its_old_place(tmp_path):
    with pytest.raises(InputError, match=r"goal_box\.high is missing"):
        scene(tmp_path, "mounting.rpy = [0, 0, 1]", "goal_box.low = [0, -1, 0]", "workspace.box = false", base="so101")


def test_false_takes_a_scene_apart(tmp_path):
    assert scene(tmp_path, "part = false").part is None
    bare = scene(tmp_path, "table = false", "hand = false")
    assert (bare.table, bare.part, bare.hand) == (None, None, None)


def test_another_hand_replaces_the_last_and_is_kept_from_the_room(tmp_path):
    assert scene(tmp_path, "hand.friction = 2").hand.fingers
    assert load_arm("openarm-table").joints["joint7"].link == load_arm("openarm").joints["joint7"].link
    arm = scene(tmp_path, STICK, "table = false", "workspace.box = false")
    assert not arm.hand.fingers
    # Hanging straight down, the stick ends 0.746 m below the shoulders: in the floor, which is at 0.698 m.
    assert Envelope(arm).room(np.zeros(7)).min() == pytest.approx(0.698 - 0.746 - 0.03, abs=1e-3)


@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("table.box.high = [0.65, 0.1, -0.23]", "At home, joint7 is within the clearance of table"),
        ("table.box = { low = [0.06, -2, -0.39], high = [2, 2, -0.36] }", "At rest, joint. is within .* of table"),
        ("goal_box = { low = [0.2, -0.1, -0.34], high = [0.5, 0.1, -0.2] }", r"the hand reaches only \d+%"),
        ("tool = [0, 0, -0.25]", "the tool avoids nothing"),
    ],
)
def test_a_scene_that_cannot_work_is_found_out(tmp_path, line, finding):
    found = examine(scene(tmp_path, line))
    assert re.search(finding, "\n".join(found.problems + found.notes))


def test_the_picture_has_the_part(tmp_path):
    assert show_arm("openarm-table", tmp_path / "scene.png").ok
    assert (np.abs(imread(tmp_path / "scene.png")[..., :3] - to_rgb(PURPLE)).max(axis=2) < 0.02).sum() > 200
