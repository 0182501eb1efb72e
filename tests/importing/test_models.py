"""The forms that published models take."""

import shutil

import mujoco
import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.errors import InputError
from robopg.importing import new_arm
from robopg.importing.capsules import covering
from tests.importing.models import assert_covered, assert_same_mechanism, write_bar, write_urdf

MJCF = """<mujoco>
  <include file="parts/defaults.xml"/>
  <worldbody><body name="cart" pos="0.1 0 0.2" euler="0 0 30"><joint name="rail" type="slide" axis="1 0 0"/>
    <geom type="box" size="0.05 0.05 0.02"/>
    <body pos="0 0 0.1" childclass="link"><joint name="base" axis="0 0 1" ref="20"/><joint name="lift" pos="0 0 0.02"/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.25"/>
      <body pos="0 0.01 0.25" euler="10 0 0"><joint name="elbow" ref="-15"/><geom fromto="0 0 0 0 0 0.2"/>
        <body pos="0.05 0 0.1"><joint name="camera_tilt"/><geom type="ellipsoid" size="0.01 0.02 0.03"/></body>
        <body pos="0 0 0.2"><joint name="wrist"/><geom fromto="0 0 0 0 0 0.06"/>
          <body pos="0 0 0.06"><joint name="yaw" axis="1 0 0"/><geom fromto="0 0 0 0 0 0.03"/>
            <body name="hand" pos="0 0 0.03"><joint name="roll" axis="0 0 1"/>
              <geom type="box" size="0.01 0.03 0.02"/><site name="tcp" pos="0 0.01 0.05"/>
              <body pos="0 0 0.02"><joint name="gripper"/><geom fromto="0 0 0 0 0 0.03" size="0.005"/></body>
  </body></body></body></body></body></body></worldbody>
  <actuator>
    <position joint="lift" kp="50" kv="2" gear="2" forcerange="-10 12"/>
    <motor joint="elbow" gear="8" ctrlrange="-1 1"/>
  </actuator>
  <keyframe><key name="home" qpos="0 0.1 0.3 1.2 0 0.8 0 0 0"/></keyframe>
</mujoco>"""
DEFAULTS = """<mujoco><default><default class="link">
  <joint axis="0 1 0" range="-120 120" damping="0.2" armature="0.01"/><geom type="capsule" size="0.02"/>
</default></default></mujoco>"""


def write_mjcf(folder, text=MJCF):
    (folder / "parts").mkdir()
    (folder / "parts/defaults.xml").write_text(DEFAULTS)
    (folder / "bot.xml").write_text(text)
    return folder / "bot.xml"


def test_mjcf_with_includes_classes_offsets_and_both_kinds_of_actuator(tmp_path):
    made = new_arm(write_mjcf(tmp_path), tmp_path / "arm.toml")
    arm, model = made.arm, mujoco.MjModel.from_xml_string(MJCF, {"parts/defaults.xml": DEFAULTS.encode()})
    assert list(arm.joints) == ["base_joint", "lift", "elbow", "wrist", "yaw", "roll"]
    assert (made.problems, arm.tool, arm.column("home").tolist()) == ([], (0, 0.01, 0.05), [0.1, 0.3, 1.2, 0.8, 0, 0])
    lift, elbow = arm.joints["lift"], arm.joints["elbow"]
    assert (lift.kp, lift.kd, lift.limits.torque, elbow.limits.torque, elbow.drivetrain.damping) == (200, 8, 20, 8, 0.2)
    assert {"joints.lift.kp", "joints.elbow.kp", "joints.lift.home"} & made.assumed.keys() == {"joints.elbow.kp"}
    assert all(name in " ".join(made.notes) for name in ("camera_tilt, gripper", "mounted on rail"))
    named_as_in_the_model = arm.model_copy(
        update={"joints": dict(zip(["base", *list(arm.joints)[1:]], arm.joints.values(), strict=True))}
    )
    assert_same_mechanism(named_as_in_the_model, model, "hand")
    assert_covered(named_as_in_the_model, model)


@pytest.mark.parametrize("joints", [5, 14])
def test_urdf_with_a_package_a_continuous_joint_and_mimic_fingers(tmp_path, joints):
    path = write_urdf(tmp_path, joints)
    made = new_arm(path, tmp_path / "arm.toml")
    arm = made.arm
    assert (list(arm.joints), made.problems) == ([f"j{index + 1}" for index in range(joints)], [])
    plain = path.read_text().replace("package:/", str(tmp_path))
    model = mujoco.MjModel.from_xml_string(plain)
    assert_same_mechanism(arm, model, f"link{joints}")
    assert_covered(arm, model)
    assert arm.joints[f"j{joints}"].link.mass == pytest.approx(0.14)
    assert (arm.joints["j1"].limits.upper, arm.joints["j2"].limits.upper) == (3.1, 2)
    assert {"joints.j1.limits.upper", "joints.j2.limits.upper"} & made.assumed.keys() == {"joints.j1.limits.upper"}
    assert (arm.joints["j2"].limits.rated_speed, arm.joints["j2"].limits.speed) == (1.2, 0.72)
    assert not any("capsules" in name for name in made.assumed)


def test_a_urdf_gives_one_arm_however_it_was_saved_or_installed(tmp_path, monkeypatch):
    def untidy(text):
        gazebo = '<!-- ---- é <xacro:old/> --><gazebo><sensor:camera name="eye"/></gazebo></robot>'
        return "\ufeff\n" + text.replace("</robot>", gazebo).replace("\n", "\r\n")

    clean = new_arm(write_urdf(tmp_path / "a"), tmp_path / "a/arm.toml").arm
    write_urdf(tmp_path / "b", edit=untidy)
    renamed = (tmp_path / "b/bot_description").rename(tmp_path / "b/bot description-main")
    assert new_arm(renamed / "urdf/bot.urdf", tmp_path / "b/arm.toml").arm == clean
    shutil.copytree(tmp_path / "a/bot_description", tmp_path / "ros/share/bot_description")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "ros"))
    assert new_arm(shutil.copy(renamed / "urdf/bot.urdf", tmp_path), tmp_path / "arm.toml").arm == clean


@pytest.mark.parametrize("file", ["text.stl", "bar.dae"])
def test_a_mesh_that_mujoco_cannot_read_is_read(tmp_path, file):
    path = write_urdf(tmp_path)
    model = mujoco.MjModel.from_xml_string(path.read_text().replace("package:/", str(tmp_path)))
    write_bar(tmp_path / "bot_description/meshes" / file, 0.1, as_text=True)
    made = new_arm(write_urdf(tmp_path, mesh=f"../meshes/{file}"), tmp_path / "arm.toml")
    assert not any("capsules" in name for name in made.assumed)
    assert_covered(made.arm, model)
    assert max(capsule.radius for capsule in made.arm.joints["j2"].link.capsules) < 0.04


def test_a_joint_name_stays_text(tmp_path):
    path = write_urdf(tmp_path, edit=lambda text: text.replace('"j2"', '"a.b&quot;]&#10;rate = 20 #"'))
    made = new_arm(path, tmp_path / "arm.toml")
    assert load_arm(made.path) == made.arm
    assert list(made.arm.joints)[1] == 'a.b"]\nrate = 20 #'


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"edit": lambda text: text.replace("</robot>", "<xacro:arm/></robot>")}, r"xacro \S+bot.urdf -o \S+\.urdf"),
        ({"edit": lambda text: text[:900]}, "not valid XML.*line"),
        ({"edit": lambda text: ""}, "neither URDF"),
        ({"edit": lambda text: text.replace("robot", "sdf")}, "neither URDF"),
        ({"edit": lambda text: text.replace('"1.2"', '"1,2"')}, "velocity is not a number"),
        ({"edit": lambda text: text.replace('<parent link="link2"', '<parent link="nil"')}, "MuJoCo cannot read"),
        ({"edit": lambda text: text.replace("revolute", "fixed")}, "no arm was found"),
        (
            {"edit": lambda text: text.replace('"link3"/><origin', '"link3"/><mimic joint="j2"/><origin')},
            "j3 mimics j2",
        ),
        ({"mass": 0, "mesh": "gone.dae"}, "link1 takes its mass from the mesh gone.dae"),
        ({"edit": lambda text: text.replace('xyz="0 0 0.1"', 'xyz="0 0 100"')}, "span 400 m.*Is it in metres"),
        ({"joints": 15}, "15 joints.*--first"),
    ],
)
def test_what_cannot_be_imported_gets_one_line_and_no_file(tmp_path, settings, message):
    with pytest.raises(InputError, match=message) as error:
        new_arm(write_urdf(tmp_path, **settings), tmp_path / "arm.toml")
    assert "\n" not in str(error.value)
    assert not (tmp_path / "arm.toml").exists()


def test_an_assumed_torque_can_swing_a_heavy_rotor(tmp_path):
    text = MJCF.replace('<joint name="wrist"/>', '<joint name="wrist" armature="2" damping="5"/>')
    limits = new_arm(write_mjcf(tmp_path, text), tmp_path / "arm.toml").arm.joints["wrist"].limits
    assert limits.acceleration > 4
    assert limits.effort > 2 * limits.acceleration + 5 * limits.speed


def test_a_slide_within_the_arm_is_refused(tmp_path):
    with pytest.raises(InputError, match="rail is not a hinge"):
        new_arm(write_mjcf(tmp_path), tmp_path / "arm.toml", first="rail")


@pytest.mark.parametrize("seed", range(5))
def test_capsules_hold_any_triangles_whole(seed):
    rng = np.random.default_rng(seed)
    patches = rng.normal(size=(6, 1, 4)) * 0.2 + rng.normal(size=(6, 3, 4)) * 0.1
    patches[..., 3] = rng.uniform(0, 0.02, (6, 1))
    balls = np.einsum("nc,pcx->pnx", rng.dirichlet([0.5] * 3, 200), patches).reshape(-1, 4)
    lines = [(np.linspace(each["start"], each["end"], 500), each["radius"]) for each in covering(patches, 3)]
    depths = [radius - np.linalg.norm(balls[:, None, :3] - line, axis=-1).min(axis=1) for line, radius in lines]
    assert (np.max(depths, axis=0) >= balls[:, 3] - 1e-4).all()
