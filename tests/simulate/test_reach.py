import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose

from robopg.arm import load_arm
from robopg.control.state import Command
from robopg.emulate import Lockstep
from robopg.errors import InputError
from robopg.policy import Policy
from robopg.simulate import Randomisation, TaskVectorEnv, evaluate
from robopg.simulate.arms import SimulatedArms
from tests.bus.rig import changed
from tests.drive.bench import Bench

ARM = load_arm("openarm")
EXACT = Randomisation(mass=(1, 1), friction=(1, 1), damping=(1, 1), gains=(1, 1), delay=(0, 0), noise=0)
ONE_ESTIMATE = changed(ARM, joints={name: {"drivetrain_alternative": None} for name in ARM.joints})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arm", ["openarm", "fr3"])
def test_it_passes_gymnasiums_checker(arm):
    check_env(gymnasium.make("robopg.simulate:robopg/Reach-v0", arm=arm).unwrapped)


def test_gymnasiums_own_wrappers_count_its_episodes_as_150_steps():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec("robopg/Reach-v0", 3))
    assert isinstance(envs.unwrapped, TaskVectorEnv)
    envs.reset(seed=0)
    steps = [envs.step(np.zeros((3, 7), np.float32)) for _ in range(302)]
    assert [index for index, step in enumerate(steps) if step[3].all()] == [149, 300]
    assert not any(step[2].any() for step in steps)
    assert steps[300][4]["episode"]["l"].tolist() == [150] * 3
    assert not steps[300][4]["is_success"].any()


def test_one_copy_and_a_batch_of_one_are_the_same():
    single, batch = gymnasium.make("robopg/Reach-v0"), TaskVectorEnv(1)
    assert (single.reset(seed=3)[0] == batch.reset(seed=3)[0][0]).all()
    for action in np.random.default_rng(0).uniform(-1, 1, (20, 7)).astype(np.float32):
        assert (single.step(action)[0] == batch.step(action[None])[0][0]).all()


def test_starts_and_goals_are_independent():
    envs = TaskVectorEnv(1000)
    envs.reset(seed=0)
    start = envs.control.kinematics.tool(envs.position)
    assert np.abs(np.corrcoef(start.T, envs.goal.T)[:3, 3:]).max() < 0.1
    assert ARM.goal_box.contains(start).mean() > 0.99


@pytest.mark.parametrize(("twitch_at", "succeeds"), [(None, True), (120, True), (146, False)])
def test_success_is_judged_on_the_true_state_over_the_last_tenth_of_a_second(twitch_at, succeeds):
    envs = TaskVectorEnv(1, ONE_ESTIMATE, randomisation=EXACT.model_copy(update={"noise": 100}))
    envs.reset(seed=0)
    envs.goal = envs.control.kinematics.tool(envs.position)
    for step in range(150):
        *_, info = envs.step(np.eye(7)[[4]] * (step == twitch_at))
    assert np.abs(envs.velocity).max() < 0.1
    assert info["is_success"].tolist() == [succeeds]


def sag(randomisation, arm=ONE_ESTIMATE):
    arms, home = SimulatedArms(arm, 64, randomisation), np.tile(ARM.column("home"), (64, 1))
    arms.reset(home, np.random.default_rng(0))
    return arms.follow(Command.at_rest(np.repeat(home[:, None], 400, axis=1)))[0][:, -1] - home


def test_a_heavier_arm_sags_by_the_missing_torque_over_kp():
    """The maker's model needs 4.38 N·m at the elbow, whose kp is 60."""
    heavy = EXACT.model_copy(update={"mass": (1.2, 1.2), "friction": (1e-9, 1e-9)})
    assert_allclose(sag(heavy)[:, 3], -0.2 * 4.381 / 60, rtol=0.03)
    assert np.abs(sag(EXACT)).max() < 1e-3


def test_servos_that_take_only_a_position_get_no_feed_forward():
    arm = changed(ONE_ESTIMATE, bus={"protocol": "dynamixel"})
    assert_allclose(sag(EXACT, arm)[:, 3], -4.381 / 60, rtol=0.05)


def test_by_default_copies_differ_and_encoders_are_noisy_and_stepped():
    assert np.ptp(sag(Randomisation())[:, 3]) > 0.01
    position, _ = SimulatedArms(ARM, 1, Randomisation()).measure(
        np.zeros((500, 7)), np.zeros((500, 7)), np.random.default_rng(0)
    )
    steps = position / 0.0003815
    assert_allclose(steps, steps.round(), atol=1e-9)
    assert 0.4 < steps.std() < 0.8


def test_by_default_commands_act_zero_to_three_ticks_late():
    arms = SimulatedArms(ONE_ESTIMATE, 64, EXACT.model_copy(update={"delay": Randomisation().delay}))
    home = np.tile(ARM.column("home"), (64, 1))
    arms.reset(home, np.random.default_rng(0))
    _, velocity = arms.follow(Command.at_rest(np.repeat(home[:, None] + 0.1, 6, axis=1)))
    assert set((np.abs(velocity[..., 4]) > 0.05).argmax(axis=1)) == {0, 1, 2, 3}


def test_training_sees_the_timing_that_driver_and_emulator_have(seeker, tmp_path):
    """One policy, start and goal, through both: the time by which the simulated arm leads is under half a tick."""
    quiet = changed(ONE_ESTIMATE, joints={name: {"encoder": {"noise": 0, "speed_noise": 0}} for name in ARM.joints})
    goal, policy = np.array([[0.25, -0.35, 0.1]]), Policy(seeker)
    bench = Bench(quiet, tmp_path, world=Lockstep(quiet, pose=ARM.column("home")), policy=seeker)
    bench.run(goals=goal)
    driven = bench.log.decisions.state

    def mismatch(delay):
        late = EXACT.model_copy(update={"delay": (delay, delay)})
        envs = TaskVectorEnv(1, quiet, policy=policy.contract, randomisation=late)
        envs._goals.sample = lambda *_: (goal, driven.command.position[:1])
        observation, errors = envs.reset(seed=0)[0], []
        for step in range(1, 20):
            observation, *_ = envs.step(policy(observation))
            errors.append((envs.state.position[0] - driven.position[step]) @ driven.velocity[step])
        return np.sum(errors) / np.square(driven.velocity[1:20]).sum()

    assert abs(mismatch(0)) < 0.5 * ARM.tick
    assert mismatch(ARM.tick) - mismatch(0) == pytest.approx(-ARM.tick, rel=0.3)


def test_evaluation_repeats_with_its_seed_and_tells_good_from_bad(seeker, runner):
    assert evaluate(seeker, episodes=30, seed=1) == evaluate(seeker, episodes=30, seed=1)
    assert evaluate(seeker, episodes=30, seed=1).success_rate > 0.5
    assert evaluate(runner, episodes=30).success_rate == 0
    with pytest.raises(InputError, match="does not fit fr3"):
        evaluate(seeker, arm="fr3")


def test_a_payload_weighs_the_same_in_the_feed_forward_and_in_the_simulator():
    """At home the tool is 0.386 m in front of the elbow."""
    slippery = {"friction": (1e-9, 1e-9)}
    undeclared = EXACT.model_copy(update={"payload": (0.5, 0.5), **slippery})
    assert_allclose(sag(undeclared)[:, 3], -0.5 * 9.81 * 0.386 / 60, rtol=0.03)
    assert np.abs(sag(EXACT.model_copy(update=slippery), changed(ONE_ESTIMATE, payload=0.5))).max() < 1e-3


def test_a_servo_that_delivers_half_its_gain_sags_twice_as_far():
    heavy = EXACT.model_copy(update={"mass": (1.1, 1.1), "friction": (1e-9, 1e-9)})
    weak = changed(ONE_ESTIMATE, joints={"joint4": {"response": {"kp": 0.5}}})
    assert_allclose(sag(heavy, weak)[:, 3], 2 * sag(heavy)[:, 3], rtol=0.03)


def test_the_arm_files_delay_and_ranges_are_the_environments():
    arm = changed(ONE_ESTIMATE, delay=0.03, randomisation=EXACT.model_dump() | {"delay": (-0.005, 0.005)})
    envs = TaskVectorEnv(32, arm)
    envs.reset(seed=0, options={"pose": np.tile(ARM.column("home"), (32, 1))})
    speeds = [(envs.step(np.ones((32, 7))), envs.velocity[:, 4].copy())[1] for _ in range(3)]
    assert np.abs(speeds[0]).max() < 1e-3
    assert len(np.unique(speeds[2].round(3))) == 3
