"""The built-in SO-101, and its servos' speed-torque line and dead band."""

import numpy as np
import pytest

from benchmarks.safety import as_source
from robopg.arm import Arm, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.kinematics import Kinematics
from robopg.drive import drive
from robopg.emulate import Lockstep, judge, reached
from robopg.emulate.physics import EXACT, Mismatch, Physics
from robopg.emulate.record import Target
from robopg.logs import read_log
from robopg.settings import merged
from robopg.simulate.mechanisms import Mechanisms
from robopg.simulate.traits import declared_traits
from robopg.workflows.trial import UNLIKE_THE_MODEL
from tests.drive.bench import Bench
from tests.scripted import write_policy


def test_it_is_where_the_makers_model_is():
    """The values are MuJoCo's, for the site `gripperframe` of so101_new_calib.xml."""
    arm, pose = load_arm("so101"), np.array([0.3, -0.4, 0.5, 0.6, -0.7])
    assert Kinematics(arm).tool(pose) == pytest.approx([0.293543, -0.073515, 0.115777], abs=1e-5)
    assert Dynamics(arm).gravity(pose) == pytest.approx([0.0, -0.34846, -0.42594, -0.09077, 0.00115], abs=1e-4)


def test_it_rises_from_rest_reaches_and_parks_over_the_feetech_bus(tmp_path):
    world = Lockstep("so101", UNLIKE_THE_MODEL)
    policy = write_policy(tmp_path / "seeker.onnx", gain=1.0, contract=as_source(world.arm, None).contract)
    summary = drive("so101", world.port, policy=policy, episodes=2, clock=world.clock, log=tmp_path)
    world.clock.sleep_until(world.clock.now() + 1)
    record, log = world.record(), read_log(summary.log)
    assert (summary.fault, judge(record, world.arm).violations) == (None, [])
    assert [reached(record, log.contract.task, episode.goal, episode.end) for episode in log.episodes] == [True] * 2
    assert not record.enabled[-1].any()
    # Friction may hold a joint at its last command, which is a margin and its sag short of the stop.
    assert (np.abs(record.position[-1] - world.arm.column("rest")) < world.arm.column("limits.margin") + 0.03).all()


def turned(goal, seconds, **changes):
    """The first joint alone is sent to `goal`: its positions and speeds in the simulator, and in the emulator."""
    plain = {"drivetrain": {"damping": 0, "friction": 0}, "free_speed": None, "deadband": 0}
    arm = Arm.parse(merged(load_arm("so101").model_dump(), {"joints": {"shoulder_pan": plain | changes}}), "test")
    start = arm.column("home") - [1.8, 0, 0, 0, 0]
    goals, mechanisms = start + np.array([goal, 0, 0, 0, 0]), Mechanisms(arm, 1)
    mechanisms.reset(declared_traits(arm), start)
    positions, speeds = mechanisms.follow(np.tile(arm.column("kp") * goals, (1, round(seconds * arm.rate), 1)))
    physics = Physics(arm, EXACT, 0, start, 0.0, [])
    for index, joint in enumerate(arm.joints.values()):
        physics.switch(index, True)
        physics.command(index, Target(goals[index], 0.0, joint.kp, joint.kd))
    for _ in range(round(seconds * 1000)):
        physics.step()
    return np.array([positions[0, -1, 0], physics.position[0]]) - start[0], [speeds[0, -1, 0], physics.velocity[0]]


def test_a_saturated_motor_gets_no_faster_than_its_free_speed():
    assert turned(3.6, 0.4, free_speed=3.0)[1] == pytest.approx([3.0, 3.0], abs=0.05)
    assert min(turned(3.6, 0.15)[1]) > 6


def test_a_servo_does_not_close_an_error_inside_its_dead_band():
    assert turned(0.03, 0.3, deadband=0.05)[0] == pytest.approx([0, 0], abs=0.01)
    assert min(turned(0.03, 0.3)[0]) > 0.025


@pytest.mark.parametrize("gap", ["a new driver", "a silence"])
def test_it_sags_no_further_after(gap, tmp_path):
    world = Lockstep("so101", Mismatch(gains=0.8), pose=load_arm("so101").column("home"))
    policy = write_policy(tmp_path / "still.onnx", contract=as_source(world.arm, None).contract)
    heights = []
    for _ in range(2 if gap == "a new driver" else 1):
        bench = Bench("so101", None, world=world, policy=policy)
        if gap == "a silence":
            bench.at(0.1, lambda: world.inject("lost,size=1,duration=0.15"))
        bench.at(0.05, lambda: heights.append(world.physics.tool[2])).at(0.7, bench.driver.stop).run()
    record = world.record()
    assert record.tool[record.time > 0.5, 2].min() > heights[0] - 0.005
    assert judge(record, world.arm).violations == []
