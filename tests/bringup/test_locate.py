import json
import re
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from robopg.arm import load_arm
from robopg.arm.kinematics import Kinematics
from robopg.bringup import locate_camera
from robopg.cli import app
from robopg.control.spec import PART
from robopg.drive import Driver
from robopg.emulate import Lockstep
from robopg.errors import InputError, RobopgError
from robopg.policy import Contract, Origin
from robopg.simulate.tasks import TASKS
from robopg.wire.driver_client import DriverClient
from tests.bringup.person import Person, motors, variant
from tests.scripted import write_policy

TURN, PLACE = Rotation.from_euler("xyz", [2.6, 0.2, 1.1]), np.array([0.7, -0.1, 0.5])
RNG = np.random.default_rng(0)
BASE = RNG.uniform([0.2, -0.3, -0.36], [0.45, 0, -0.2], (8, 3))
FLAT, LINE = BASE * [1, 1, 0] - [0, 0, 0.36], np.linspace(BASE[0], BASE[1], 8)
NOISE = RNG.normal(0, 0.001, (8, 3))
HEADER = "camera_x,camera_y,camera_z,base_x,base_y,base_z"


def seen(points):
    return TURN.inv().apply(points - PLACE)


def table(folder, *columns, header=HEADER):
    np.savetxt(folder / "points.csv", np.hstack(columns), "%.6f", ",", header=header, comments="")
    return folder / "points.csv"


def located(points, arm="openarm", **options):
    return locate_camera(points, arm, points.with_name("out.toml"), **options)


@pytest.mark.parametrize("base", [BASE, FLAT])
def test_the_fit_and_its_errors_are_scipys(tmp_path, base):
    def scipys(a, b):
        turn = Rotation.align_vectors(b - b.mean(0), a - a.mean(0))[0]
        return lambda points: turn.apply(points - a.mean(0)) + b.mean(0)

    camera = seen(base) + NOISE
    found = located(table(tmp_path, camera, base))
    assert load_arm(found.path).camera.outward(np.eye(3)) == pytest.approx(scipys(camera, base)(np.eye(3)), abs=3e-5)
    assert found.residuals == pytest.approx(np.linalg.norm(scipys(camera, base)(camera) - base, axis=1), abs=1e-5)
    missed = [scipys(np.delete(camera, i, 0), np.delete(base, i, 0))(camera[i]) - base[i] for i in range(8)]
    assert found.left_out_error == pytest.approx(np.sqrt(np.square(missed).sum(1).mean()), abs=1e-5)


def test_the_command_updates_a_mounted_arms_file_from_joint_angles(tmp_path):
    text = 'extends = "so101"  # mine\nmounting.position = [1, 0, -0.8]\n[camera]\nrpy = [0, 0, 1]\n'
    (path := tmp_path / "my.toml").write_text(text)
    arm = load_arm(path)
    angles = arm.column("home") + np.random.default_rng(0).uniform(-0.5, 0.5, (6, 5))
    header = "camera_x (mm),Camera Y [mm],camera_z_mm," + ",".join(f"{name} (deg)" for name in arm.joints)
    points = table(tmp_path, 1000 * seen(Kinematics(arm).tool(angles)), np.degrees(angles), header=header)
    done = CliRunner().invoke(app, ["locate-camera", str(points), "--arm", str(path), "--json"])
    assert json.loads(done.stdout)["left_out_error"] < 1e-5
    assert load_arm(path).camera.outward(seen(BASE)) == pytest.approx(BASE, abs=1e-5)
    assert "# mine" in path.read_text()


@pytest.mark.parametrize(
    ("camera", "base", "words"),
    [
        (seen(BASE)[:4], BASE[:4], "5 points or more"),
        (seen(LINE) + NOISE, LINE, "along one line"),
        (seen(np.vstack([LINE, BASE[2]])), np.vstack([LINE, BASE[2]]), "along one line"),
        (1000 * seen(BASE), BASE, "millimetres"),
        (1000 * seen(BASE), 1000 * BASE, "millimetres"),
        (1.2 * seen(BASE), BASE, "1.2 times the arm's"),
        (seen(BASE) * [1, -1, 1] + NOISE, BASE, "axes are mirrored"),
        (seen(FLAT)[:, [1, 0, 2]] + NOISE, FLAT, "behind it, as it does if its axes are mirrored"),
        (seen(BASE) + NOISE + 0.03 * np.eye(8, 3, -5) * [1, 0, 0], BASE, r"Point 6 is [23]\d mm"),
        (seen(BASE) * (1 + 999 * np.eye(8, 3, -7)), BASE, "Point 8 is"),
        (seen(BASE)[::-1], BASE, "rows pair the same marks"),
    ],
)
def test_points_that_fix_no_camera_are_refused(tmp_path, camera, base, words):
    with pytest.raises(RobopgError, match=words):
        located(table(tmp_path, camera, base))
    assert not (tmp_path / "out.toml").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: "\ufeffMarks\r\n\r\n" + text.replace("\n", "\r\n") + ",,,,,\r\n", None),
        (lambda text: text.replace(",", ";").replace(".", ",").replace("-", "−"), None),
        (lambda text: "".join(f"{'name' if 'x' in it else 'a b'},{it}\n" for it in text.splitlines()), None),
        (lambda text: text + "0.1,0.2,,0.4,0.5,0.6\n", "line 10 has '' for camera_z"),
        (lambda text: text + "#REF!,0.2,0.3,0.4,0.5,0.6\n", "line 10 has '#REF!'"),
        (lambda text: text.replace("base_y", "base_y (in)"), "one column base_y, in m, cm, mm"),
        (lambda text: text.replace("camera_", ""), "needs the columns camera_x"),
        (lambda text: text.replace("base_", ""), "only the camera's points"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, change, words):
    (path := table(tmp_path, seen(BASE), BASE)).write_bytes(change(path.read_text()).encode())
    if words:
        with pytest.raises(InputError, match=words):
            located(path)
    else:
        assert located(path).residuals == pytest.approx([0] * 8, abs=1e-5)


@pytest.mark.parametrize("name", ["openarm", "so101"])
def test_a_person_touches_the_points_and_is_asked_again_for_one_that_slipped(tmp_path, name):
    first = next(iter(load_arm(name).joints))
    (path := tmp_path / "my.toml").write_text(
        f'extends = "{name}"\njoints.{first}.motor = {{ sign = -1, offset = 0.1 }}'
    )
    person, marks = Person(variant(name, joints=motors(**{first: {"sign": -1, "offset": 0.1}}))), []
    poses = person.arm.column("home") + np.random.default_rng(1).uniform(-0.1, 0.5, (6, len(person.arm.joints)))
    for pose in poses:
        person.physics.position[:] = pose
        marks.append(person.physics.tool.copy())

    def act(words):
        index, again = int(re.search(r"on point (\d)", words)[1]) - 1, not words.startswith("Hold")
        if again or index != 4:  # there, Enter is pressed twice
            person.move(poses[index] + 0.15 * (index == 2 and not again))

    person.act = act
    points = table(tmp_path, seen(np.array(marks)), header="camera_x,camera_y,camera_z")
    found = locate_camera(points, path, port=person.world.port, ask=person, clock=person.world.clock)
    assert [words[:20] for words in person.prompts if words[0] != "H"] == [
        "The tool is at point",
        "Point 3 disagrees wi",
    ]
    assert found.camera.outward(seen(np.array(marks))) == pytest.approx(np.array(marks), abs=0.002)
    assert not person.world.record().enabled.any()


def test_a_driver_takes_points_and_poses_in_the_cameras_frame_and_the_policy_knows_nothing_of_it(tmp_path):
    arm = load_arm(located(table(tmp_path, seen(BASE), BASE), "openarm-table").path)
    spec, task = TASKS["push"](arm).sections()
    assert spec.model_dump_json() == TASKS["push"](load_arm("openarm-table")).sections()[0].model_dump_json()
    sizes = {"observation_size": spec.observation_size, "action_size": spec.action_size}
    contract = Contract(**sizes, control=spec, task=task, origin=Origin(robopg="", algorithm="", seed=0, steps=0))
    policy, world, size = write_policy(tmp_path / "push.onnx", contract=contract), Lockstep(arm), spec.fed[PART].size
    pose = np.r_[seen(BASE[0]), TURN.inv().as_quat(scalar_first=True)]
    with (
        closing(Driver(arm, world.port, policy=policy, clock=world.clock, listen="127.0.0.1:0")) as driver,
        closing(DriverClient(driver.address)) as client,
    ):
        client.feed(PART, pose, frame="camera")
        assert np.abs(driver._orders.feeds.latest(PART, size).value) == pytest.approx(
            np.abs(np.r_[BASE[0], 1, 0, 0, 0])[:size], abs=1e-4
        )
        with pytest.raises(InputError, match="'base' or 'camera'"):
            client.feed(PART, pose, frame="world")
    with (
        closing(Driver("openarm-table", world.port, policy=policy, clock=world.clock)) as driver,
        pytest.raises(InputError, match=r"no \[camera\]"),
    ):
        driver.feed(PART, pose, frame="camera")
