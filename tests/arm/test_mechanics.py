"""Our kinematics and dynamics beside MuJoCo's, the maker's own model, and published figures."""

import mujoco
import numpy as np
import openarm_mujoco.v2 as maker
import pytest
from numpy.testing import assert_allclose

from robopg.arm import Arm, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.kinematics import Kinematics, joint_step, levers
from robopg.arm.vectors import turn_about
from robopg.control.envelope import Envelope
from robopg.settings import merged
from robopg.simulate.model import build_model


def random_poses(arm, count):
    return np.random.default_rng(0).uniform(arm.column("limits.lower"), arm.column("limits.upper"), (count, 7))


@pytest.fixture(scope="module")
def makers_openarm():
    """Its model and data, and a function that poses the right arm."""
    model = mujoco.MjModel.from_xml_path(str(maker.openarm_bimanual_xml()))
    data = mujoco.MjData(model)
    joints = [model.joint(f"openarm_right_joint{n}").qposadr[0] for n in range(1, 8)]

    def pose(position):
        data.qpos[joints] = position
        mujoco.mj_forward(model, data)
        return joints

    return model, data, pose


@pytest.mark.parametrize("name", ["openarm", "fr3"])
def test_tool_jacobian_and_torque_are_mujocos(name):
    arm, rng = load_arm(name), np.random.default_rng(1)
    model = build_model(arm, 0.001)
    model.dof_armature[:] = arm.estimates("armature").mean(axis=0)
    data, jacobian, torque = mujoco.MjData(model), np.zeros((3, 7)), np.zeros(7)
    for pose in random_poses(arm, 30):
        data.qpos, data.qvel = pose, rng.normal(size=7)
        mujoco.mj_forward(model, data)
        data.qacc = 5 * rng.normal(size=7)
        mujoco.mj_jacSite(model, data, jacobian, None, 0)
        mujoco.mj_rne(model, data, 1, torque)
        torque += model.dof_armature * data.qacc + arm.estimates("damping").mean(axis=0) * data.qvel
        tool, ours = Kinematics(arm).tool_and_jacobian(pose)
        assert_allclose(tool, data.site_xpos[0], atol=1e-12)
        assert_allclose(ours, jacobian, atol=1e-12)
        assert_allclose(Dynamics(arm).torque(pose, data.qvel, data.qacc), torque, atol=1e-5)


def test_openarm_moves_and_weighs_as_the_makers_model(makers_openarm):
    model, data, pose = makers_openarm
    arm = load_arm("openarm")
    for position in random_poses(arm, 30):
        joints = pose(position)
        hand = data.body("openarm_right_ee_base_link")
        tool = hand.xpos + hand.xmat.reshape(3, 3) @ arm.tool - data.site("arm_origin").xpos
        assert_allclose(Kinematics(arm).tool(position), tool, atol=1e-6)
        assert_allclose(Dynamics(arm).gravity(position), data.qfrc_bias[joints], atol=2e-3)
    ranges = np.array([model.joint(f"openarm_right_joint{n}").range for n in range(1, 8)])
    assert_allclose(np.column_stack([arm.column("limits.lower"), arm.column("limits.upper")]), ranges, atol=1e-4)


def test_openarm_capsules_cover_the_makers_collision_meshes(makers_openarm):
    model, data, pose = makers_openarm
    pose(np.zeros(7))
    bodies = [f"openarm_right_link{n}" for n in range(1, 7)] + ["openarm_right_ee_base_link"]
    for body, joint in zip(bodies, load_arm("openarm").joints.values(), strict=True):
        own = [model.body(body).id]
        own += [model.body(f"openarm_right_ee_{side}_finger").id for side in ("inner", "outer") if "ee" in body]
        geoms = np.flatnonzero(np.isin(model.geom_bodyid, own) & (model.geom_group == 3))
        assert len(geoms)
        for geom in geoms:
            first, count = (array[model.geom_dataid[geom]] for array in (model.mesh_vertadr, model.mesh_vertnum))
            points = model.mesh_vert[first : first + count] @ data.geom_xmat[geom].reshape(3, 3).T
            points += data.geom_xpos[geom] - data.body(body).xpos
            outside = []
            for capsule in joint.link.capsules:
                line = np.linspace(capsule.start, capsule.end, 100)
                outside.append(np.linalg.norm(points[:, None] - line, axis=2).min(axis=1) - capsule.radius)
            assert np.min(outside, axis=0).max() < 1e-3, body


def test_no_pose_that_the_envelope_allows_collides_in_the_makers_model(makers_openarm):
    model, data, pose = makers_openarm
    arm, collisions = load_arm("openarm"), 0
    poses = random_poses(arm, 3000)
    for position, room in zip(poses, Envelope(arm).room(poses), strict=True):
        pose(position)
        pairs = [[model.body(model.geom_bodyid[geom]).name for geom in contact.geom] for contact in data.contact]
        if any("left" not in a + b and not ("finger" in a and "finger" in b) for a, b in pairs):
            collisions += 1
            assert room.min() < 0
    assert collisions > 5


def test_fr3_flange_is_where_its_published_denavit_hartenberg_table_puts_it():
    flange = Kinematics(load_arm("fr3").model_copy(update={"tool": (0, 0, 0.107)}))
    poses = np.array([[0] * 7, load_arm("fr3").column("home"), [0.5, -0.3, 0.4, -1.8, 0.6, 2.0, -0.7]])
    expected = [[0.088, 0, 0.926], [0.306891, 0, 0.590282], [0.256099, 0.435502, 0.709990]]
    assert_allclose(flange.tool(poses), expected, atol=2e-6)


def test_fr3_commands_obey_the_makers_speed_limit_near_the_ends_of_each_range():
    """libfranka: v ≤ √(2·D·(H − q)) − o. Ours can be no faster than what still brakes in time."""
    arm = load_arm("fr3")
    d, o = np.array([[6, 2.585, 3.5, 4, 17, 5.5, 17], [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35]])
    left = np.linspace(0, 1, 200)[:, None]
    ours = np.minimum(arm.column("limits.speed"), np.sqrt(2 * arm.column("limits.acceleration") * left))
    assert (ours <= np.sqrt(2 * d * (left + arm.column("limits.margin"))) - o).all()


@pytest.mark.parametrize("name", ["openarm", "fr3"])
def test_levers_bound_the_jacobian(name):
    arm = load_arm(name)
    longest = np.linalg.norm(Kinematics(arm).tool_and_jacobian(random_poses(arm, 5000))[1], axis=1).max(axis=0)
    assert (longest <= levers(arm, 6, arm.tool) + 1e-12).all()
    assert (longest >= 0.5 * levers(arm, 6, arm.tool) - 1e-12).all()


def test_a_turn_is_exact_to_rounding_however_often_it_goes_round():
    for angle in np.linspace(-20, 20, 401):
        cosine, sine, _, _ = turn_about((1.0, 0.0, 0.0), angle)
        assert complex(cosine, sine) ** 2 == pytest.approx(np.exp(1j * angle), abs=1e-14)


def test_joint_step_is_damped_least_squares():
    rng = np.random.default_rng(0)
    jacobian, error = rng.normal(size=(3, 5)), rng.normal(size=3)
    expected = np.linalg.solve(jacobian.T @ jacobian + 0.04 * np.eye(5), jacobian.T @ error)
    assert_allclose(joint_step(jacobian[None], error[None], 0.2)[0], expected, atol=1e-12)


def test_a_pose_with_the_wrong_number_of_joints_is_refused_not_read_past():
    with pytest.raises(ValueError, match="Expected 7 joints"):
        Kinematics(load_arm("fr3")).tool(np.zeros(6))


def test_an_impossible_inertia_is_an_error_of_the_arm_file():
    link = {"joints": {"joint1": {"link": {"inertia": [1, 1, 5, 0, 0, 0]}}}}
    with pytest.raises(ValueError, match="fr3: MuJoCo cannot build"):
        build_model(Arm.parse(merged(load_arm("fr3").model_dump(), link), "test"), 0.001)
