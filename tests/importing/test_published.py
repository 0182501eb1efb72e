"""Models that others wrote, held against MuJoCo's own reading of them."""

import xml.etree.ElementTree as ElementTree
from importlib.resources import files
from pathlib import Path

import mujoco
import numpy as np
import pytest
from openarm_mujoco.v2 import openarm_bimanual_xml, openarm_pedestal_xml

from robopg.arm import load_arm
from robopg.errors import InputError
from robopg.importing import new_arm
from robopg.importing.poses import Poses, anywhere
from tests.importing.models import assert_covered, assert_same_mechanism, surface

PUSHER = str(files("gymnasium") / "envs/mujoco/assets/pusher_v5.xml")
WITHOUT_MESHES = Path(__file__).parents[3] / "shared/logs/openarm_lerobot_v3/model/openarm_bimanual.xml"

pytestmark = pytest.mark.filterwarnings("ignore:Attaching a spec")


def test_pusher_gets_the_torque_to_carry_itself_and_leaves_its_puck_out(tmp_path):
    made = new_arm(PUSHER, tmp_path / "pusher.toml")
    arm, model = load_arm(made.path), mujoco.MjModel.from_xml_path(PUSHER)
    assert (arm, made.problems, len(arm.joints)) == (made.arm, [], 7)
    assert_same_mechanism(arm, model, "r_wrist_roll_link")
    assert_covered(arm, model)
    assert (arm.workspace.floor, arm.workspace.keep_out, arm.tool) == (-0.325, {}, (0.12, 0, 0))
    assert arm.joints["r_shoulder_lift_joint"].limits.torque > 20
    assert "joints.r_shoulder_lift_joint.limits.torque" in made.assumed
    assert arm.joints["r_wrist_roll_joint"].limits.torque == 2
    assert "joints.r_wrist_roll_joint.limits.torque" not in made.assumed
    assert made.path.read_text().count("  # assumed: ") == len(made.assumed)


def test_one_openarm_of_two_avoids_the_other_and_the_pedestal(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    made = new_arm(openarm_pedestal_xml(), "right.toml", last="right")
    assert (made.problems, *capfd.readouterr(), [*tmp_path.iterdir()]) == ([], "", "", [tmp_path / "right.toml"])
    arm, model = made.arm, mujoco.MjModel.from_xml_path(str(openarm_pedestal_xml()))
    assert list(arm.joints) == [f"openarm_right_joint{number}" for number in range(1, 8)]
    assert_same_mechanism(arm, model, "openarm_right_ee_base_link")
    assert_covered(arm, model)
    assert arm.column("kp").tolist() == [230, 230, 190, 190, 30, 30, 30]
    assert arm.column("limits.torque").tolist() == [40, 40, 27, 27, 7, 7, 7]
    assert arm.tool[2] == pytest.approx(load_arm("openarm").tool[2], abs=0.005)

    data, poses = mujoco.MjData(model), anywhere(arm, 3000)
    # MuJoCo collides the pedestal's convex hull, which fills the room beside the column. So its surface is checked.
    pedestal, boxes = model.geom("openarm_body_link0_collision"), arm.workspace.keep_out.values()
    mujoco.mj_kinematics(model, data)
    assert np.any([box.contains(surface(model, data, pedestal.id)) for box in boxes], axis=0).all()
    touching = np.zeros(len(poses), bool)
    for index, pose in enumerate(poses):
        data.qpos[9:16] = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        pairs = [pair for pair in data.contact.geom if pedestal.id not in pair]
        names = [[model.body(body).name for body in model.geom_bodyid[pair]] for pair in pairs]
        touching[index] = any("right" in a + b and not ("finger" in a and "finger" in b) for a, b in names)
    usable = Poses(arm).usable(poses)
    assert touching.sum() > 10
    assert usable.mean() > 0.4
    assert not (touching & usable).any()


def test_a_stated_rest_may_bring_links_near_the_base(tmp_path):
    made = new_arm(openarm_bimanual_xml(), tmp_path / "left.toml", last="left", rest=[0] * 7)
    assert made.problems == []
    assert ("openarm_left_joint3", "base") in made.arm.workspace.ignore
    assert made.arm.workspace.floor < -0.65


def test_two_arms_are_never_guessed_between(tmp_path):
    with pytest.raises(InputError, match=r"2 arms, which end in openarm_left_joint7, openarm_right_joint7.*--last"):
        new_arm(openarm_bimanual_xml(), tmp_path / "arm.toml")
    assert not [*tmp_path.iterdir()]


@pytest.mark.skipif(not WITHOUT_MESHES.exists(), reason="the real logs are not here")
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_model_without_its_meshes_has_assumed_capsules(tmp_path, side):
    made = new_arm(WITHOUT_MESHES, tmp_path / "arm.toml", last=side)
    assert made.problems == []
    assert all("is missing" in made.assumed[f"joints.{name}.link.capsules"] for name in made.arm.joints)
    bare = ElementTree.parse(WITHOUT_MESHES).getroot()
    for parent in list(bare.iter()):
        parent[:] = [child for child in parent if child.tag not in ("asset", "geom", "contact")]
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(bare, encoding="unicode"))
    assert_same_mechanism(made.arm, model, f"openarm_{side}_link7")
