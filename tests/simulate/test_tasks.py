"""The built-in tasks' episodes."""

import numpy as np
import pytest
from gymnasium import make
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose

from robopg.arm import Camera, Randomisation, load_arm
from robopg.control.goals import Goals
from robopg.control.state import Command
from robopg.control.ways import Ways
from robopg.simulate import Task, TaskVectorEnv
from robopg.simulate.arms import SimulatedArms
from robopg.simulate.hindsight import Hindsight
from robopg.simulate.sight import Sight
from robopg.simulate.tasks import TASKS

EXACT = {"mass": (1, 1), "friction": (1, 1), "damping": (1, 1), "gains": (1, 1), "delay": (0, 0), "noise": 0}
PERFECT = {"rate": (1000, 1000), "delay": (0, 0), "bias": (0, 0), "noise": (0, 0), "hidden": (0, 0)}


def episode(envs, act, seed=0):
    observation, info = envs.reset(seed=seed)
    while not info:
        observation, *_, info = envs.step(act(observation).astype(np.float32))
    return info


@pytest.mark.filterwarnings("ignore:.*Box observation space|.*different from the unwrapped")
@pytest.mark.parametrize("task", ["Pose", "Track", "Push", "Pick"])
def test_gymnasiums_own_checker_passes(task):
    check_env(make(f"robopg/{task}-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("task", TASKS)
def test_an_arm_that_does_nothing_succeeds_at_nothing(task):
    envs = TaskVectorEnv(4, task=task)
    assert not episode(envs, lambda _: np.zeros(envs.action_space.shape))["is_success"].any()


def test_parts_and_goals_cover_20_by_20_cm_and_are_5_cm_apart_and_half_of_picks_are_in_the_air():
    envs = TaskVectorEnv(1, task="pick")
    start = envs.rules.start(Goals(envs.arm, envs.task), 2000, np.random.default_rng(0), training=False)
    assert (np.ptp(start.part[:, :2], axis=0) > 0.198).all()
    assert (np.ptp(start.goal[:, :2], axis=0) > 0.198).all()
    assert np.linalg.norm(start.part[:, :2] - start.goal[:, :2], axis=1).min() >= 0.05
    assert_allclose(start.part[:, 2], -0.335)
    assert 0.46 < (start.goal[:, 2] > -0.335 + 0.025).mean() < 0.54


def test_a_grasped_start_holds_while_the_gripper_squeezes_and_drops_when_it_opens():
    envs = TaskVectorEnv(24, task="pick", training=True, randomisation=Randomisation(camera=PERFECT))
    envs.reset(seed=1)
    held = envs.now.part[:, 2] > -0.3
    assert held.sum() >= 2
    for grip, stays in (-1, True), (1, False):
        for _ in range(10):
            envs.step(np.tile(np.float32([0, 0, 0.1, grip]), (24, 1)))
        assert ((np.linalg.norm(envs.now.part[held, :3] - envs.now.tool[held, :3], axis=1) < 0.02) == stays).all()


def test_pressing_on_the_table_is_rough_and_fails_an_episode():
    class Press(Task):
        observation, action, touches, rate = ("tool_position",), "tool_speed", True, 10

        def reward(self, now):
            return -1.0 * now.rough

        def success(self, now):
            return np.ones(len(now.force), bool)

    arm = load_arm("openarm-table")
    envs = TaskVectorEnv(4, arm.model_copy(update={"table": arm.table.model_copy(update={"force": 2})}), Press)
    assert episode(envs, lambda _: np.tile([0, 0, 0.1], (4, 1)))["is_success"].all()
    pressed = episode(envs, lambda _: np.tile([0, 0, -1], (4, 1)))
    assert (pressed["force"] > 2).all()
    assert envs.now.rough.all()
    assert not pressed["is_success"].any()


def test_moving_goals_keep_to_their_speed_and_many_come_to_it():
    envs = TaskVectorEnv(1, task="track")
    course, times = Goals(envs.arm, envs.task).courses(300, np.random.default_rng(0)), np.arange(0, 5, 0.01)
    fastest = np.linalg.norm(np.diff(course.at(times), axis=1), axis=2).max(axis=1) / 0.01
    assert fastest.max() < 0.255
    assert (fastest > 0.2).mean() > 0.35
    assert envs.task.box.contains(course.at(times)).all()


def test_goals_anywhere_are_wherever_a_clear_posture_has_the_tool():
    envs = TaskVectorEnv(1, task="reach-anywhere")
    postures = Goals(envs.arm, envs.task).postures
    drawn = postures.drawn(600, np.random.default_rng(0))
    points = postures.kinematics.tool(drawn[postures.clear(drawn)])
    found, good = postures.best(points)
    assert good.mean() > 0.98
    assert_allclose(postures.kinematics.tool(found[good]), points[good], atol=1e-3)
    assert postures.clear(found[good]).all()


def test_a_pose_needs_its_orientation_too():
    task, turned = TaskVectorEnv(1, task="pose").task, np.radians([4.9, 5.1]) / 2
    tools = np.column_stack([np.zeros((2, 3)), -np.cos(turned), np.sin(turned), np.zeros((2, 2))])
    assert task.near(tools, np.eye(7)[3]).tolist() == [True, False]


def test_a_camera_is_as_slow_late_wrong_and_hidden_as_it_is_told():
    camera = Camera(rate=(15, 15), delay=(0.1, 0.1), bias=(0.005, 0.005), noise=(0, 0), hidden=(0.5, 0.5))
    sight, ages = Sight(camera, np.zeros((50, 3)), 0.0, np.random.default_rng(0)), []
    for time in np.arange(1, 1200) / 200:
        sight.shown(time, np.tile([time, 0, 0], (50, 1)))
        value, age = sight.seen(time)
        if time > 2:
            assert_allclose(np.linalg.norm(value - np.outer(time - age, [1, 0, 0]), axis=1), 0.005, atol=1e-9)
            ages.append(age)
    assert_allclose(np.min(ages, axis=0), 0.1, atol=0.006)
    assert (np.max(ages, axis=0) > 0.59).all()
    assert_allclose(np.mean(np.greater(ages, 0.1 + 1 / 15 + 1e-6)), 0.25, atol=0.02)


def test_the_arm_holds_while_the_part_is_unseen():
    blind = Randomisation(**EXACT, camera=PERFECT | {"delay": (0.4, 0.4)})
    envs = TaskVectorEnv(2, task="push", randomisation=blind)
    envs.reset(seed=0)
    start = envs.state.command.position
    for _ in range(5):
        envs.step(np.ones((2, 2), np.float32))
    assert (envs.state.command.position == start).all()


@pytest.mark.parametrize("task", ["reach", "pose", "push"])
def test_a_retold_episode_is_what_it_would_have_been_with_that_goal(task):
    envs, rng = TaskVectorEnv(1, task=task, sparse=True), np.random.default_rng(0)
    envs.reset(seed=3)
    hindsight, actions = Hindsight(envs, 1, rng), rng.uniform(-0.5, 1, (envs.episode_steps, *envs.action_space.shape))
    moments, retold = [], []
    for action in actions.astype(np.float32):
        envs.step(action)
        moments.append(envs.now)
        retold += hindsight.retold(action)
    ((observations, _, rewards),) = retold
    assert rewards.max() > 0
    for now in moments:  # one of them was the goal
        subject = now.part if task == "push" else now.tool
        if np.array_equal(
            [envs.reward(each._replace(goal=subject[:, : envs.task.goal_size])) for each in moments], rewards
        ):
            again = [envs.reset(seed=3, options={"goal": subject[:, : envs.task.goal_size]})[0]]
            again += [envs.step(action)[0] for action in actions.astype(np.float32)]
            same = slice(-7 if task == "pose" else None)  # a retold posture is the one that the arm had
            if np.allclose(np.array(again)[..., same], observations[..., same], atol=1e-5):
                return
    pytest.fail("no goal gives those observations and rewards")


def settled(ranges, commands):
    """Where the joints are, and where they read, from home."""
    arm, rng = load_arm("openarm"), np.random.default_rng(0)
    arms, home = SimulatedArms(arm, 32, Randomisation(**EXACT | ranges)), np.tile(arm.column("home"), (32, 1))
    arms.reset(home, rng)
    for _ in range(commands):
        position, velocity = arms.follow(Command.at_rest(np.repeat(home[:, None], 4, axis=1)))
    return position[:, -1] - home, arms.measure(position[:, -1], velocity[:, -1], rng)[0] - home


def test_an_encoder_hides_its_offset_and_a_loaded_link_hangs_back_by_half_the_play():
    true, read = settled({"offset": 0.05}, 150)
    assert np.abs(true[:, 3]).max() > 0.03
    assert np.abs(read[:, 3]).max() < 0.008
    true, read = settled({"backlash": (0.04, 0.04)}, 150)
    assert_allclose((true - read)[:, 3], -0.02, atol=1e-3)


def test_jitter_delays_each_decision_anew():
    arm = load_arm("openarm")
    arms, home = SimulatedArms(arm, 16, Randomisation(**EXACT, jitter=0.02)), np.tile(arm.column("home"), (16, 1))
    arms.reset(home, np.random.default_rng(0))
    _, velocity = arms.follow(Command.at_rest(np.repeat(home[:, None] + 0.1, 8, axis=1)))
    firsts = set((np.abs(velocity[..., 4]) > 0.05).argmax(axis=1))
    assert len(firsts) >= 3
    assert max(firsts) <= 4


def test_a_blocked_way_goes_round_and_a_clear_one_goes_straight():
    envs = TaskVectorEnv(1, task="reach-anywhere")
    postures = Goals(envs.arm, envs.task).postures
    drawn = postures.drawn(400, np.random.default_rng(0))
    starts, ends = np.split(drawn[postures.clear(drawn)][:200], 2)
    ways = Ways(postures.envelope, starts, ends, postures.home, 0.02)
    direct, first, second = (
        postures.clear(np.linspace(a, b, 24)).all(axis=0)
        for a, b in ((starts, ends), (starts, ways.posture), (ways.posture, ends))
    )
    assert (ways.posture[direct] == ends[direct]).all()
    assert (~direct).sum() > 10
    assert (first & second)[~direct].mean() > 0.6
    ways.follow(ways.posture + 0.05)
    assert (ways.posture == ends).all()
