import numpy as np
import pytest
from numpy.testing import assert_allclose

from robopg.arm import Arm, load_arm
from robopg.control.envelope import Limit
from robopg.control.goals import Goals
from robopg.control.spec import NamedInput
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.control.task import TaskSpec
from robopg.control.terms import Term
from robopg.errors import InputError
from robopg.simulate.tasks.reach import Reach
from tests.bus.rig import changed

ARM = load_arm("openarm")
SPEC, HOME = Reach(ARM).sections()[0], ARM.column("home")[None]


def at_home(goal=(0.386, -0.1135, -0.23), goal_age=0.0):
    command = Command.at_rest(HOME + 0.01)
    inputs = {"goal": Input(np.array([goal]), np.array([goal_age]))}
    return ArmState(HOME, np.full((1, 7), 0.5), np.zeros(1), command, inputs)


def term(kind, state, name=""):
    return ControlStep(SPEC.model_copy(update={"observation": (Term.of(kind, ARM, name),)})).observe(state)[0]


def test_terms_have_their_worked_values():
    """At home the forearm points along x: 0.216 to the wrist, and the fingertips 0.17 on and 0.01 down."""
    assert_allclose(term("tool_position", at_home()), [0.386, -0.1535, -0.23], atol=1e-5)
    assert_allclose(term("tool_error", at_home(), "goal"), [0, 0.04, 0], atol=1e-5)
    assert_allclose(term("tool_direction", at_home(), "goal"), [0, 0.04 / 0.07, 0], atol=1e-4)
    assert_allclose(term("command_lead", at_home()), [0.01] * 7, atol=1e-7)


def test_joint_direction_moves_the_tool_towards_the_goal():
    step, direction = ControlStep(SPEC), term("joint_direction", at_home((0.386, -0.25, -0.23)), "goal")
    moved = step.kinematics.tool(HOME + 1e-3 * direction) - step.kinematics.tool(HOME)
    assert -moved[0, 1] / np.linalg.norm(moved) > 0.99


def test_an_arm_sees_the_same_alone_and_in_any_batch():
    step, rng = ControlStep(SPEC), np.random.default_rng(0)
    goals, poses = Goals(ARM, ARM.goal_box).sample(21, rng)
    rows = np.column_stack([poses, rng.normal(size=(21, 7)), poses, np.zeros((21, 15)), goals[::-1], np.zeros(21)])
    rows[5] = np.nan
    assert (step.envelope.room(poses).min(axis=1) < 0.05).sum() > 5
    assert np.array_equal(step.observe(rows), [step.observe(row[None])[0] for row in rows], equal_nan=True)


@pytest.mark.parametrize("joints", [1, 2, 64])
def test_an_arm_of_any_size_with_nothing_around_it_gets_a_path(joints):
    hinge = ARM.joints["joint5"].model_dump() | {"motor": None}
    hinge["link"] |= {"capsules": (), "mass": 0.001, "inertia": (1e-7, 1e-7, 1e-7, 0, 0, 0), "position": (0, 0, 0.001)}
    chain = {f"hinge{index}": hinge for index in range(joints)}
    arm = Arm.parse({"name": "bare", "tool": (0.01, 0, 0), "goal_box": ARM.goal_box, "joints": chain}, "test")
    row = np.concatenate([np.zeros(5 * joints + 1), [0, 0.01, 0, 0]])[None]
    _, path, _ = ControlStep(Reach(arm).sections()[0]).decide(row, lambda observation: observation[:, -joints:])
    assert (path.velocity < 0).all()  # the axis points down, and the goal is to the left


def test_an_action_is_a_signed_square_of_the_speed_limit_and_infinity_is_no_action():
    velocity = ControlStep(SPEC).velocity(at_home(), np.array([[0.5, -0.5, 7, -7, 0, 1, 0]]))
    assert_allclose(velocity, [[0.325, -0.325, 1.8, -1.8, 0, 2, 0]])
    assert np.isnan(ControlStep(SPEC).velocity(at_home(), np.array([[0, 0, 0, 0, 0, np.inf, 0]]))).all()


@pytest.mark.parametrize(
    ("state", "limit"), [(at_home(goal_age=0.3), Limit.STALE), (at_home((np.nan, 0, 0)), Limit.NOT_FINITE)]
)
def test_a_stale_or_broken_input_gets_no_action(state, limit):
    step = ControlStep(SPEC.model_copy(update={"inputs": {"goal": NamedInput(max_age=0.2)}}))
    action, path, limits = step.decide(state, lambda observation: np.ones((1, 7), np.float32))
    assert np.isnan(action).all()
    assert not path.velocity.any()
    assert (limits == limit).all()


def test_another_arms_keep_outs_bind_the_command_but_do_not_change_what_the_policy_sees():
    walled = changed(ARM, workspace={"keep_out": {"wall": {"low": [0.3, -0.09, -1], "high": [1, 1, 1]}}})
    here, there, action = ControlStep(SPEC), ControlStep(SPEC, walled), -np.eye(7)[[2]]
    assert (here.observe(at_home()) == there.observe(at_home())).all()
    assert here.command(at_home(), action)[0].velocity.any()
    assert not there.command(at_home(), action)[0].velocity.any()


@pytest.mark.parametrize("name", ["openarm", "fr3"])
def test_goals_fill_a_box_of_35_by_50_by_50_cm_in_front_of_the_arm(name):
    arm = load_arm(name)
    points, poses = Goals(arm, arm.goal_box).sample(4000, np.random.default_rng(0))
    assert (np.ptp(points, axis=0) > [0.345, 0.495, 0.495]).all()
    assert points[:, 0].min() > 0.1
    assert np.histogramdd(points, bins=3)[0].min() > 0.3 * 4000 / 27
    assert_allclose(ControlStep(Reach(arm).sections()[0]).kinematics.tool(poses), points, atol=1e-3)


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ((0.9, 0, 0), "outside the region"),
        ((np.nan, 0, 0), "outside"),
        ((0.5, 0.1, -0.35), "out of"),
        ((1, 2), "three"),
    ],
)
def test_a_goal_that_cannot_be_had_is_refused(goal, message):
    with pytest.raises(InputError, match=message):
        Goals(ARM, ARM.goal_box).check(goal)


def test_success_needs_both_nearness_and_rest():
    speeds = np.array([[0.099] * 7, [0] * 6 + [-0.1], [0] * 7])
    assert TaskSpec.on(ARM).arrived(np.diag([0.01, 0, 0.0101]), np.zeros(3), speeds).tolist() == [True, False, False]


def test_a_packed_state_is_decided_as_the_same_state():
    step, state = ControlStep(SPEC), at_home()
    row = np.concatenate(
        [state.position, state.velocity, *state.command, [[0.0]], state.inputs["goal"].value, [[0]]], 1
    )
    packed, plain = (step.decide(given, lambda observation: observation[:, -7:]) for given in (row, state))
    assert packed.path.velocity.any()
    assert step.admits(np.vstack([row, 100 * np.roll(row, 14)])).tolist() == [True, False]
    assert np.array_equal(packed.path, plain.path)
    with pytest.raises(ValueError, match="Expected packed states"):
        step.observe(row[:, :-1])
    with pytest.raises(ValueError, match="Expected 7 joints"):
        step.observe(state._replace(position=HOME[:, :6], velocity=np.zeros((1, 8))))
