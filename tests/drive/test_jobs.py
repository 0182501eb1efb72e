"""Goals given while the driver runs: from Python, and over gRPC."""

import threading
import time

import grpc
import numpy as np
import pytest

from robopg.drive import Driver, Outcome, State
from robopg.emulate import Lockstep, judge
from robopg.errors import InputError, RobopgError
from robopg.wire.driver_client import DriverClient
from robopg.wire.generated import driver_pb2
from tests.bus.rig import HOME

NEAR, FAR = (0.35, -0.3, 0.0), (0.4, -0.1, -0.2)


class Brisk:
    """Lockstep time, at most some five times as fast as real time. Other threads reach the emulator through `do`."""

    def __init__(self, arm="openarm", at_home=False):
        self.world, self._lock = Lockstep(arm, pose=HOME if at_home else None), threading.Lock()

    def now(self):
        return self.world.clock.now()

    def sleep_until(self, moment):
        time.sleep(0.001)
        with self._lock:
            self.world.clock.sleep_until(moment)

    def do(self, action, *arguments):
        with self._lock:
            return action(*arguments)

    def driver(self, policy, **settings):
        return Driver(self.world.arm, self.world.port, policy=policy, clock=self, **settings)

    def violations(self):
        return judge(self.world.record(), self.world.arm).violations


def until(condition):
    for _ in range(30_000):
        if condition():
            return
        time.sleep(0.001)
    raise AssertionError("it never came about")


def in_state(driver, state):
    until(lambda: driver.status and driver.status.state is state)


def test_goals_are_reached_in_order_and_leaving_the_block_parks(seeker):
    rig = Brisk()
    with rig.driver(seeker) as driver:
        first, second = driver.submit(NEAR), driver.submit(FAR)
        assert (second.wait(60), first.outcome) == (Outcome.REACHED, Outcome.REACHED)
        assert np.linalg.norm(rig.do(lambda: rig.world.physics.tool) - FAR) < 0.01
        with pytest.raises(InputError, match="outside the region"):
            driver.submit((0.9, 0, 0))
    assert (driver.summary.parked, driver.summary.episodes, rig.violations()) == (True, 2, [])
    assert driver.submit(NEAR).outcome is Outcome.CANCELLED


def test_a_job_times_out_or_is_cancelled(runner):
    rig = Brisk()
    with rig.driver(runner) as driver:
        assert driver.submit(FAR).wait(60) is Outcome.TIMED_OUT
        running, queued = driver.submit(FAR), driver.submit(NEAR)
        driver.cancel()
        assert (running.wait(60), queued.wait(60)) == (Outcome.CANCELLED, Outcome.CANCELLED)
    assert (driver.summary.parked, rig.violations()) == (True, [])


def test_an_exception_in_the_block_leaves_the_arm_holding(seeker):
    rig = Brisk()
    driver = rig.driver(seeker)

    def program():
        with driver:
            driver.submit(NEAR)
            in_state(driver, State.RUNNING)
            raise KeyError

    with pytest.raises(KeyError):
        program()
    assert (driver.summary.parked, driver.summary.fault) == (False, "Stopped by KeyError.")
    assert all(rig.world.physics.enabled[:7])


def test_a_fault_stays_latched_until_it_is_reset_and_no_old_goal_resumes(arm_file, seeker):
    rig = Brisk(arm_file)
    with rig.driver(seeker) as driver:
        in_state(driver, State.WAITING)
        rig.do(rig.world.inject, "hot,joint=joint2,duration=4")
        cooled = rig.now() + 4.5
        in_state(driver, State.FAULT)
        refused = driver.submit(NEAR)
        assert (refused.outcome, "joint2" in refused.cause) == (Outcome.FAULT, True)
        with pytest.raises(RobopgError, match="joint2"):
            driver.reset()
        until(lambda: rig.now() > cooled)
        assert driver.status.state is State.FAULT
        driver.reset()
        in_state(driver, State.WAITING)
        assert driver.status.episodes == 0
        assert driver.submit(NEAR).wait(60) is Outcome.REACHED
    assert (driver.summary.fault, driver.summary.parked, rig.violations()) == (None, True, [])


def test_the_gripper_opens_when_told(arm_file, seeker):
    rig = Brisk(arm_file)
    with rig.driver(seeker) as driver:
        with pytest.raises(InputError, match="opening"):
            driver.grip(float("nan"))
        driver.grip(0.8)
        until(lambda: driver.status and abs(driver.status.reading.grip - 0.8) < 0.03)
    assert (driver.summary.parked, rig.violations()) == (True, [])


@pytest.mark.parametrize("order", ["cancel", "reset"])
def test_homing_that_was_cut_short_waits_for_a_goal(seeker, order):
    rig = Brisk()
    with rig.driver(seeker) as driver:
        in_state(driver, State.HOMING)
        if order == "reset":
            rig.do(rig.world.inject, "silent,joint=joint7,duration=0.3")
            in_state(driver, State.FAULT)
        getattr(driver, order)()
        in_state(driver, State.WAITING)
        later = rig.now() + 3
        until(lambda: rig.now() > later)
        assert rig.world.physics.position[3] < 1.2
        assert driver.submit(NEAR).wait(60) is Outcome.REACHED
    assert rig.violations() == []


def test_a_fault_stops_a_moving_gripper_and_a_reset_does_not_move_it_again(on_openarm, runner):
    bench = on_openarm(policy=runner)
    bench.at(0.1, lambda: bench.driver.grip(1)).at(0.15, lambda: bench.world.inject("hot,joint=joint2,duration=0.5"))
    bench.at(1, lambda: setattr(bench.driver._orders, "reset", True)).at(3, bench.driver.stop).run(wait=True)
    assert bench.log.events[-3].state == "waiting"
    assert 0.05 < bench.driver.status.reading.grip < 0.6


def test_closing_a_driver_that_never_ran_answers_its_jobs(seeker):
    driver = Brisk().driver(seeker)
    job = driver.submit(NEAR)
    driver.close()
    assert job.outcome is Outcome.CANCELLED


def test_jobs_over_grpc(seeker):
    rig = Brisk()
    with rig.driver(seeker, listen="127.0.0.1:0") as driver:
        client = DriverClient(driver.address)
        reply = client.reach(NEAR)
        assert (reply.outcome, reply.distance < 0.01) == (driver_pb2.ReachReply.REACHED, True)
        with pytest.raises(InputError, match="outside the region"):
            client.reach((0, 0, 0))
        rig.do(rig.world.inject, "silent,joint=joint7,duration=0.5")
        until(lambda: client.status().state == "fault")
        assert client.reach(FAR).outcome == driver_pb2.ReachReply.FAULT
        client.reset()
        assert client.reach(FAR).outcome == driver_pb2.ReachReply.REACHED
        client.park()
        until(lambda: driver.summary)
    assert (driver.summary.parked, rig.violations()) == (True, [])
    with pytest.raises(RobopgError, match="No driver answers"):
        client.status()


def test_a_caller_that_hangs_up_cancels_its_job(runner):
    with Brisk(at_home=True).driver(runner, listen="127.0.0.1:0", speed=0.02) as driver:
        with grpc.insecure_channel(driver.address) as channel:
            call = channel.unary_unary("/robopg.v1.DriverService/Reach")
            pending = call.future(driver_pb2.ReachRequest(goal=FAR).SerializeToString())
            in_state(driver, State.RUNNING)
            pending.cancel()
        until(lambda: driver.status.episodes == 1)
        assert "cancelled" in driver.status.cause
        driver.stop()


def test_a_taken_address_is_refused_before_torque(seeker):
    first, second = Brisk().driver(seeker, listen="127.0.0.1:0"), Brisk()
    with pytest.raises(InputError, match="already in use"):
        second.driver(seeker, listen=first.address)
    first.close()
    assert not any(second.world.physics.enabled)
