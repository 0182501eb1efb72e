"""Observation terms and action channels, against MuJoCo, scipy and worked numbers."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from robopg.arm import Box, load_arm
from robopg.control.channels import JointPositionChannel, JointSpeedChannel, ToolSpeedChannel
from robopg.control.history import History
from robopg.control.spec import ControlSpec, NamedInput, Timing
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.simulate.model import build_model

ARM = load_arm("openarm")
HOME, SPEEDS = ARM.column("home"), JointSpeedChannel(scale=(1,) * 7)
INPUTS = {"goal": NamedInput(size=7), "part": NamedInput(max_age=0.3), "weight": NamedInput(size=1)}


def step_of(*terms, action=SPEEDS, arm=ARM, gripper=None):
    return ControlStep(ControlSpec.declared(arm, terms, INPUTS, action, Timing(period=4, delay=4), gripper))


def states(count=11, seed=0):
    rng = np.random.default_rng(seed)
    position = HOME + rng.uniform(-0.5, 0.5, (count, 7))
    goal = np.hstack([rng.normal(size=(count, 3)), Rotation.random(count, rng=rng).as_quat(scalar_first=True)])
    values = {"goal": goal, "part": rng.normal(size=(count, 3)), "weight": rng.normal(size=(count, 1))}
    inputs = {name: Input(value, rng.uniform(0, 0.1, count)) for name, value in values.items()}
    return ArmState(position, rng.normal(size=(count, 7)), np.zeros(count), Command.at_rest(position), inputs)


def by_mujoco(position):
    """The tool's place, its orientation and its Jacobians."""
    model = build_model(ARM, 0.001)
    data, jacobian = mujoco.MjData(model), np.zeros((6, 7))
    data.qpos[:] = position
    mujoco.mj_forward(model, data)
    mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], 0)
    return data.site_xpos[0].copy(), Rotation.from_matrix(data.site_xmat[0].reshape(3, 3)), jacobian


def soft(vector, softness):
    return vector / (np.linalg.norm(vector) + softness)


def test_terms_of_the_tool_and_of_inputs_are_what_the_manual_says():
    terms = "tool_velocity tool_orientation turn_direction(goal) input(weight) age(part) difference(goal,part)"
    state = states()
    observed = step_of(*terms.split(), "direction(goal, part)").observe(state)
    for row, found in enumerate(observed):
        _, turn, jacobian = by_mujoco(state.position[row])
        goal, part, weight = (state.inputs[name].value[row] for name in INPUTS)
        error = (Rotation.from_quat(goal[3:], scalar_first=True) * turn.inv()).as_quat(canonical=True)[:3]
        own = [*jacobian[:3] @ state.velocity[row], *turn.apply([1, 0, 0]), *turn.apply([0, 0, 1])]
        rest = [*weight, state.inputs["part"].age[row], *(goal[:3] - part), *soft(goal[:3] - part, 0.03)]
        assert_allclose(found, [*own, *soft(2 * error, 0.1), *rest], atol=1e-5)


def test_a_points_velocity_goes_by_the_ages_of_its_readings_and_not_by_the_decisions():
    step, state = step_of("velocity(part, part@2)", "joint_flow(part, part@2)"), states(1)
    history = History(step.spec)
    for now, taken in (0.0, -0.03), (0.02, -0.03), (0.04, 0.02):
        reading = Input(np.array([[0.1 * taken, 0, 0]]), np.array([now - taken]))
        observed = step.observe(history.completed(state._replace(inputs=state.inputs | {"part": reading})))[0]
    assert_allclose(observed[:3], [0.1, 0, 0], atol=1e-6)
    assert_allclose(by_mujoco(state.position[0])[2][:3] @ observed[3:], [0.1, 0, 0], atol=0.01)


def test_history_starts_as_the_episode_does_and_takes_a_held_action_for_zero():
    step, seen = step_of("input(action@1)", "input(action@2)", "input(joint_position@1)"), []
    history = History(step.spec)
    for index, action in enumerate([0.25, np.nan, 0.5, 0]):
        seen.append(step.observe(history.completed(states(1, index)))[0])
        history.acted(np.full((1, 7), action))
    assert [(row[0], row[7]) for row in seen] == [(0, 0), (0.25, 0), (0, 0.25), (0.5, 0)]
    assert_allclose([row[14:] for row in seen], [states(1, index).position[0] for index in (0, 0, 1, 2)], atol=1e-6)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("tool_eror(goal)", "Did you mean 'tool_error'"),
        ("tool_error", "needs an input"),
        ("tool_error(prat)", "not declared. Did you mean 'part'"),
        ("turn_direction(part)", "needs an input of 7 values"),
        ("difference(goal, weight)", "'weight' has 1"),
        ("input(goal@0)", "from 1 to 64"),
        ("input(action)", "such as action@1"),
        ("tool_error(goal", "is written as"),
    ],
)
def test_a_term_that_cannot_be_says_why(term, message):
    with pytest.raises(InputError, match=message):
        step_of(term)


def steered(step, action, periods):
    """An arm that follows its commands exactly. Gives them, one for each tick."""
    state, positions = states(1)._replace(position=step.spec.arm.column("home")[None]), []
    state = state._replace(command=Command.at_rest(state.position))
    for _ in range(periods):
        path, _ = step.command(state, np.array([action], float))
        state = state._replace(position=path.position[:, -1], command=path.end())
        positions.extend(path.position[0])
    return np.array(positions)


def test_a_position_action_arrives_without_overshoot_and_a_step_is_a_speed():
    offset, action = tuple(HOME + 0.1), [1, 2, -1, 0.5, 0, 1, -2]
    positions = steered(
        step_of("tool_position", action=JointPositionChannel(scale=(0.2,) * 7, offset=offset)), action, 75
    )
    target = offset + 0.2 * np.array(action)
    assert_allclose(positions[-1], target, atol=1e-4)
    assert ((positions - target) * np.sign(target - HOME)).max() < 3e-3
    stepping = JointPositionChannel(origin="command", scale=(0.002,) * 7, offset=(0,) * 7)
    positions = steered(step_of("tool_position", action=stepping), action, 20)
    assert_allclose(positions[-1] - positions[-5], 0.002 * np.array(action), atol=1e-9)


def test_a_tool_action_moves_it_straight_keeps_its_tilt_and_stops_at_its_box():
    arm, box = load_arm("openarm-table").touching(), Box(low=(0, -0.5, -0.33), high=(0.5, -0.2, 0))
    positions = steered(
        step_of("tool_position", arm=arm, action=ToolSpeedChannel(scale=(0.2,) * 3, box=box)), [0, 0.5, 0], 200
    )
    (start, turn, _), (before, *_), (after, *_), (end, last, _) = map(by_mujoco, positions[[0, 100, 200, -1]])
    assert_allclose((after - before) / 0.5, [0, 0.1, 0], atol=0.01)
    assert_allclose(end, [start[0], -0.2, start[2]], atol=0.012)
    assert abs(end[1] + 0.2) < 0.002
    assert_allclose(*np.degrees(np.arccos([each.apply([0, 0, 1])[2] for each in (turn, last)])), atol=2)


@pytest.mark.parametrize("touched", [False, True])
def test_only_a_hand_that_works_at_the_table_may_be_sent_into_it_and_no_further_than_press(touched):
    arm, box = load_arm("openarm-table").touching(touched), Box(low=(-1, -1, -1), high=(1, 1, 1))
    step = step_of("tool_position", arm=arm, action=ToolSpeedChannel(scale=(0.3,) * 3, box=box))
    lowest = np.inf
    for position in steered(step, [0, 0, -1], 100)[::5]:
        place, turn, _ = by_mujoco(position)
        for capsule in arm.hand.closed:
            ends = place + turn.apply(np.subtract([capsule.start, capsule.end], arm.tool))
            lowest = min(lowest, ends[:, 2].min() - capsule.radius - arm.table.top)
    assert -arm.table.press - 1e-4 < lowest < -0.015 if touched else lowest > 0.025


def test_the_last_action_opens_the_gripper_and_half_of_its_range_closes_it():
    step = step_of("input(gripper)", gripper="action")
    assert step.spec.action_size == 8
    assert step.opening(np.outer([-1, 0, 0.25, 3], np.eye(8)[-1])).tolist() == [0, 0, 0.25, 1]
    assert step_of("tool_position").opening(np.ones((1, 7))) is None
