import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from robopg.arm.kinematics import Kinematics
from robopg.bus.native.codec import Phase, Tuning
from robopg.control.profile import after_tick, next_acceleration
from robopg.emulate.native.braking import Motion, brake, resting_place
from tests.bus.native.bench import FR3, HOME_BUILT, Bench

ARMS = pytest.mark.parametrize("arm", [FR3, HOME_BUILT], ids=["fr3", "openarm"])
IN_THE_OPEN = {"fr3": FR3.column("home"), "openarm": np.array([0.3, 0.6, 0, 1.1, 0, 0, 0])}


def moving(arm, direction=(1, 1, -1, 1, -1, 1, 1), seconds=0.35):
    bench = Bench(arm, pose=IN_THE_OPEN[arm.name]).start()
    bench.run(0.3)
    bench.run(seconds, bench.speed * direction)
    return bench


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(-1, 1), st.floats(-1, 1), st.integers(10_000, 60_000), st.integers(1000, 90_000))
def test_the_device_brakes_as_the_envelope_does_and_knows_where_that_ends(speed, effort, most, change):
    limits, motion = Tuning(0, 0, 0, 2_000_000, most, change), Motion(0, int(speed * 1e6), int(effort * most))
    assume(abs(motion.velocity) + motion.acceleration**2 / change / 2 <= limits.speed)
    foreseen, (p, v, a) = resting_place(motion, limits, 5000), (0.0, motion.velocity / 1e6, motion.acceleration / 5e3)
    for _ in range(400):
        motion, a = brake(motion, limits, 5000), next_acceleration(v, a, 0.0, most / 5e3, change / 5e3, 0.005)
        p, v = after_tick(p, v, a, 0.005)
        assert motion.position / 1e12 == pytest.approx(p, abs=2e-6)
    assert motion.at_rest
    assert foreseen / 1e12 == pytest.approx(p, abs=2e-6)


@ARMS
def test_left_at_full_speed_the_arm_stops_where_the_envelope_would_have(arm):
    """Run with -s for the figures in the docs."""
    rng, tool, figures = np.random.default_rng(0), Kinematics(arm).tool, []
    for _ in range(10):
        bench = moving(arm, rng.choice([-1, 1], 7), rng.uniform(0.2, 0.45))
        planned = bench.motion.look_ahead(bench.motion.still, bench.bus.read(), 0.0, 200).position[0]
        left, pose, speed = bench.clock.now(), bench.physics.position.copy(), np.abs(bench.physics.velocity)
        bench.stall(1.5)
        reading, record = bench.bus.read(), bench.world.record()
        assert (bench.bus.phase, reading.fault, bench.violations()) == (Phase.HOLDING, None, [])
        assert bench.held_at() == pytest.approx(planned, abs=1e-5)
        assert (np.abs(bench.physics.position - planned) < arm.column("limits.tracking") / 2).all()
        assert np.abs(bench.physics.velocity).max() < 0.01
        after, way = record.time >= left, tool(planned) - tool(pose)
        travel = (
            np.abs(record.position[after] - pose).max(),
            np.linalg.norm(record.tool[after] - tool(pose), axis=1).max(),
        )
        beyond = ((record.tool[after] - tool(planned)) @ way).max() / np.linalg.norm(way)
        figures.append([(speed / bench.speed).max(), *travel, beyond])
    speed, joint, _, beyond = np.max(figures, axis=0)
    assert speed > 0.98
    assert joint < 0.35
    assert beyond < arm.workspace.clearance


def test_left_while_racing_for_the_end_of_its_range_a_joint_stays_inside():
    bench = moving(FR3, np.eye(7)[6], 0.95)
    for _ in range(100):
        if bench.motion.command.acceleration[0, 6] >= 0:
            bench.tick(bench.speed * np.eye(7)[6])
    assert bench.physics.velocity[6] > 1.9
    bench.wait(1.0)
    assert bench.held_at()[6] == pytest.approx(FR3.joints["joint7"].limits.highest_command, abs=0.005)
    assert bench.violations() == []


@pytest.mark.parametrize(("lost", "phase"), [(1, Phase.FOLLOWING), (2, Phase.FOLLOWING), (4, Phase.BRAKING)])
def test_lost_frames_are_ridden_out_for_20_ms(lost, phase):
    bench = moving(FR3)
    bench.wait(lost * FR3.tick)
    assert bench.device.controller.phase == phase


def test_polls_do_not_pass_for_a_live_host():
    bench = moving(FR3)
    for _ in range(100):
        bench.stall(0)
    bench.bus.read()
    assert bench.bus.phase == Phase.HOLDING


@pytest.mark.parametrize("seconds", [0.02, 0.1, 2.0])
def test_a_host_that_brakes_after_a_stall_meets_the_arm_where_it_stopped(seconds):
    bench = moving(FR3)
    before = len(bench.world.record().setpoints(0))
    bench.stall(seconds)
    bench.run(0.6)
    assert bench.bus.phase == Phase.FOLLOWING
    assert bench.held_at() == pytest.approx(bench.motion.setpoint.position, abs=1e-6)
    assert np.diff(bench.world.record().setpoints(0)["position"][before:]).min() > -5e-6
    assert bench.violations() == []


@ARMS
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("waits", [True, False])
def test_no_run_of_stalls_outages_bursts_and_new_hosts_breaks_a_limit(arm, seed, waits):
    """The controller knows no geometry, so only a host that `waits` for rest, as the driver does, is promised it."""
    rng, bench = np.random.default_rng(seed), moving(arm)
    for trouble in rng.permutation(2 * ["stall", "outage", "burst", "new host"]):
        velocity, seconds, held = bench.speed * rng.choice([-1, 1, 0.3], 7), rng.choice([0.025, 0.06, 0.15, 0.6]), []
        bench.run(rng.uniform(0.05, 0.6), velocity)
        if trouble == "stall":
            bench.stall(seconds)
        elif trouble == "new host":
            bench.start()
        else:
            bench.cable.outward = lambda data, held=held: held.append(data) or b""
            bench.run(seconds, velocity)
            bench.cable.outward = lambda data: data
            bench.cable.write(b"".join(held) * (trouble == "burst"))
        while waits and not bench.motion.at_rest:
            bench.tick()
    bench.run(1.5)
    broken = [line for line in bench.violations() if waits or ", workspace:" not in line]
    assert (bench.bus.phase, broken) == (Phase.FOLLOWING, [])


@ARMS
def test_a_new_host_waits_for_the_stop_and_takes_over_without_a_jump(arm):
    bench = moving(arm)
    bench.start()
    record = bench.world.record()
    switch = np.searchsorted(record.time, bench.clock.now() - 0.5)
    assert np.abs(np.diff(record.torque[switch - 5 :], axis=0) / arm.column("limits.torque")).max() < 0.02
    assert np.ptp(record.position[switch:], axis=0).max() < 0.02
    assert bench.violations() == []
