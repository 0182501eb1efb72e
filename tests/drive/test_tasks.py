"""Tasks other than reach, from the driver to the emulator's truth, in lockstep."""

from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from robopg.arm import load_arm
from robopg.arm.kinematics import Kinematics
from robopg.control.spec import ControlSpec, NamedInput
from robopg.drive import Driver, Outcome, State
from robopg.drive.feeds import checked_reading
from robopg.drive.sources import Source
from robopg.emulate import Lockstep, reached
from robopg.emulate.camera import camera_from_text
from robopg.errors import InputError, RobopgError
from robopg.logs.formats.drive import as_recording
from robopg.offline import convert, replay
from robopg.policy import Contract, Origin, Policy
from robopg.policy.trained_range import at_home
from robopg.report import write_report
from robopg.serve.served import ServedPolicy
from robopg.simulate.tasks import TASKS
from robopg.wire.client import Client
from robopg.wire.driver_client import DriverClient
from robopg.wire.stream import Answer
from tests.drive.bench import Bench
from tests.scripted import write_policy
from tests.serve.hosts import in_thread

TABLE, PUSHER = load_arm("openarm-table"), Path(__file__).parents[1] / "stored/policy-3.onnx"
GOAL = (0.35, -0.15, -0.335)


def contract_of(task, arm="openarm", terms=None):
    spec, judged = TASKS[task](load_arm(arm)).sections()
    if terms:
        inputs = {name: each for name, each in spec.inputs.items() if name in ("goal", *spec.fed)}
        spec = ControlSpec.declared(spec.arm, terms, inputs, spec.action, spec.timing, spec.gripper)
    sizes = {"observation_size": spec.observation_size, "action_size": spec.action_size}
    return Contract(**sizes, control=spec, task=judged, origin=Origin(robopg="0", algorithm="none", seed=0, steps=0))


def filmed(bench, camera=""):
    bench.world.film(bench.driver.feed, camera_from_text(camera))
    return bench


def test_a_stored_policy_pushes_from_rest_to_rest_and_its_log_replays(tmp_path):
    bench = filmed(Bench(TABLE, tmp_path, at_home=False, policy=PUSHER))
    summary = bench.run(goals=[GOAL])
    assert (summary.success_rate, summary.fault, summary.parked, bench.verdict.violations) == (1, None, True, [])
    assert reached(bench.record, bench.log.contract.task, GOAL, bench.log.episodes[0].end)
    assert np.linalg.norm(bench.record.part[-1, :3] - GOAL) < 0.025  # parking swept nothing off
    assert replay(summary.log, PUSHER).max_action_error < 1e-5
    convert(summary.log, tmp_path / "push.csv")
    with pytest.raises(InputError, match=r"needs the inputs \['action@1'\]"):  # it reads, and has the part
        replay(tmp_path / "push.csv", PUSHER, arm=TABLE)
    write_report(tmp_path / "report.html", log=bench.log, curve=[], summary={})
    assert "openarm-table: push" in (tmp_path / "report.html").read_text()


def test_the_arm_holds_while_the_part_is_hidden_and_goes_on_after(tmp_path):
    bench = filmed(Bench(TABLE, tmp_path, policy=PUSHER), "rate=15,delay=0.1,bias=0.005,hidden=0.9")
    assert bench.run(goals=[GOAL]).fault is None
    events, ticks = bench.log.events, bench.log.ticks
    pauses = [(it, after) for it, after in pairwise(events) if it.state == "paused"]
    whole = [(it, after) for it, after in pauses if after.time - it.time > 0.55]
    assert len(whole) >= 3
    for paused, resumed in whole:
        assert paused.text == "The input part is older than 0.3 s."
        assert not ticks.command.velocity[(ticks.time > paused.time + 0.4) & (ticks.time < resumed.time)].any()
    assert bench.log.decisions.state.inputs["part"].age.max() <= 0.3


def test_with_no_camera_the_arm_does_not_move_and_says_why(tmp_path):
    bench = Bench(TABLE, tmp_path, policy=PUSHER).at(0.5, lambda: bench.driver.stop())
    bench.run()
    assert "The input part has not been fed." in [event.text for event in bench.log.events]
    assert not bench.log.ticks.command.velocity[bench.log.ticks.episode == 0].any()


@pytest.mark.parametrize(
    ("part", "why"),
    [((0.6, -0.2, -0.335), "outside the"), ((0.3, -0.2, -0.7), "outside the"), ((0.29, -0.37, -0.335), "beneath")],
)
def test_the_arm_holds_for_a_part_that_it_cannot_push(part, why, tmp_path):
    bench = Bench(TABLE, tmp_path, policy=PUSHER)
    bench.driver.feed("part", part)
    bench.world.film(lambda *_, **__: bench.driver.feed("part", part), camera_from_text(""))
    bench.at(0.3, bench.driver.stop).run()
    assert why in next(event.text for event in bench.log.events if event.state == "paused")
    assert not bench.log.ticks.command.velocity[bench.log.ticks.episode == 0].any()


def test_a_push_is_slowed_by_the_share_and_its_goal_may_be_on_the_tables_top(tmp_path):
    bench = filmed(Bench(TABLE, tmp_path, policy=PUSHER, speed=0.25))
    bench.at(1.0, bench.driver.stop).run(goals=[(*GOAL[:2], TABLE.table.top)])
    assert_allclose(bench.log.episodes[0].goal, GOAL)
    tool = Kinematics(TABLE).tool(bench.log.ticks.command.position[bench.log.ticks.episode == 0])
    assert 0.03 < np.abs(np.diff(tool, axis=0)).max() * TABLE.rate < 1.3 * 0.25 * 0.25


def test_a_driver_keeps_its_task_when_a_server_offers_another(tmp_path):
    write_policy(tmp_path / "work.onnx", contract=contract_of("reach", TABLE))
    with in_thread(tmp_path / "work.onnx") as address, closing(Bench(TABLE, None, server=address).driver) as driver:
        offer = ServedPolicy(Policy(PUSHER)).description
        with pytest.raises(InputError, match=r"differs in its task and inputs to be fed .* a new drive"):
            driver._rollout._checked(offer, frozenset())


def test_a_refused_state_has_as_many_missing_actions_as_the_policy_has():
    state = at_home(Policy(PUSHER).contract)
    with in_thread(PUSHER) as address, Client(address) as client:
        missing = client.decide(state._replace(age=np.ones(1))).action
        assert (missing.shape, np.isnan(missing).all()) == (client.decide(state).action.shape, True)


def test_a_policy_for_a_table_needs_that_table():
    higher = TABLE.model_copy(update={"table": TABLE.table.model_copy(update={"box": TABLE.goal_box})})
    for arm, message in [
        ("openarm", r"has no \[table\].*openarm-table"),
        (higher, "top at -0.36 m, not -0.2 m"),
        (TABLE.model_copy(update={"part": None}), r"has no \[part\]"),
    ]:
        with pytest.raises(InputError, match=message):
            Driver(arm, Lockstep("openarm").port, policy=PUSHER)


class Picker:
    """By script, from what a driver tells it."""

    problem = None

    def __init__(self):
        self._kinematics, self._shut = Kinematics(TABLE), 0

    def send(self, sequence, state):
        tool, part, goal = (
            self._kinematics.tool(state.position)[0],
            *(state.inputs[it].value[0] for it in ("part", "goal")),
        )
        way = part - tool + [0, 0, min(3 * np.linalg.norm((part - tool)[:2]), 0.08)]
        self._shut += self._shut > 0 or np.linalg.norm(part - tool) < 0.012
        speed = 12 * way if not self._shut else 10 * (goal - tool) * (self._shut > 6)
        self._answer = Answer(np.float32([*speed, -1 if self._shut else 0.8]), 0.0)

    def poll(self, sequence):
        return self._answer


def test_the_emulated_gripper_carries_the_part_within_its_cap(tmp_path):
    goal, source = (0.25, -0.28, -0.23), Source(Picker(), contract_of("pick", TABLE), "")
    bench = filmed(Bench(TABLE, tmp_path, policy=source))
    assert bench.run(goals=[goal]).success_rate == 1
    assert reached(bench.record, source.contract.task, goal, bench.log.episodes[0].end)
    assert 0.2 < bench.log.decisions.state.inputs["gripper"].value[-1, 0] < 0.45
    tool, part = bench.record.tool[-1, :3], bench.record.part[-1, :3]
    assert (bench.summary.parked, bench.summary.fault) == (False, None)
    assert np.linalg.norm(tool - part) < 0.04  # holding, with the part not dropped
    assert bench.verdict.violations == []


@pytest.mark.parametrize("task", ["pose", "reach-anywhere"])
def test_the_driver_works_out_the_posture(task, tmp_path):
    contract = contract_of(task, terms=["posture_direction(posture)"])
    bench = Bench("openarm", tmp_path, policy=write_policy(tmp_path / "p.onnx", 1.2, contract=contract))
    assert (bench.run(2).success_rate, bench.summary.parked, bench.verdict.violations) == (1, True, [])
    assert all(reached(bench.record, contract.task, np.array(it.goal), it.end) for it in bench.log.episodes)


def test_a_goal_that_is_fed_is_followed_for_as_long_as_it_is_fed(tmp_path):
    contract = contract_of("track", terms=["joint_direction(goal)"])
    bench = Bench("openarm", tmp_path, policy=write_policy(tmp_path / "p.onnx", 2.0, contract=contract))
    job = bench.driver.submit([0.35, -0.15, -0.2])
    for moment in np.arange(0, 6, 0.05):
        bench.at(moment, lambda moment=moment: bench.driver.feed("goal", [0.35, -0.15, -0.2 + 0.01 * moment]))
    bench.run(0)
    (episode,) = bench.log.episodes
    assert job.outcome is Outcome.REACHED
    assert 7.9 < episode.end - episode.start < 8.1
    assert_allclose(bench.record.tool[bench.record.time < episode.end][-1], [0.35, -0.15, -0.14], atol=0.01)
    heights = as_recording(bench.log).episodes[0].inputs["goal"].value[:, 2]
    assert_allclose(heights[[0, -1]], [-0.2, -0.14], atol=0.001)


def test_a_goal_that_jumps_has_no_speed(tmp_path):
    contract = contract_of("track", terms=["velocity(goal, goal@4)", "joint_direction(goal)"])
    bench = Bench("openarm", tmp_path, policy=write_policy(tmp_path / "p.onnx", contract=contract))
    bench.driver.submit([0.35, -0.15, -0.2])
    for moment in np.arange(0, 0.6, 0.02):
        goal = [0.35, -0.15, -0.2 + 0.1 * moment + 0.1 * (moment > 0.3)]
        bench.at(moment, lambda goal=goal: bench.driver.feed("goal", goal))
    bench.at(0.6, bench.driver.stop).run(0)
    inputs = bench.log.decisions.state.inputs
    assert np.ptp(inputs["goal"].value[:, 2]) > 0.15
    assert (inputs["goal"].value - inputs["goal@4"].value).max() == pytest.approx(0.008, abs=0.0021)


def test_fed_joint_angles_are_not_taken_for_a_pose():
    spec = contract_of("reach").control
    inputs = spec.inputs | {"leader": NamedInput(size=7)}
    spec = ControlSpec.declared(spec.arm, ["posture_direction(leader)"], inputs, spec.action, spec.timing)
    assert checked_reading(spec, "leader", [0.52] * 7, 0).tolist() == [0.52] * 7


def test_inputs_are_fed_over_grpc_and_bad_ones_are_refused(tmp_path):
    world = Lockstep(TABLE, pose=TABLE.column("home"))
    bench = Bench(TABLE, tmp_path, world=world, paced=True, policy=PUSHER, feeds="127.0.0.1:0")
    with closing(DriverClient(bench.driver.address)) as client:
        for order in (lambda: client.reach(GOAL), lambda: client.grip(1)):
            with pytest.raises(RobopgError, match="only for its inputs"):
                order()
        for name, value, age, message in [
            ("prat", [0, 0, 0], 0, "Did you mean 'part'"),
            ("goal", [0, 0, 0], 0, "it takes part"),
            ("part", [0, 0], 0, "is 3 numbers"),
            ("part", [0, np.nan, 0], 0, "not finite"),
            ("part", [300, -220, -335], 0, "in metres"),
            ("part", [0, 0, 0], -1, "0 or more"),
        ]:
            with pytest.raises(InputError, match=message):
                client.feed(name, value, age)

        def feed():
            client.feed("part", [0.3, -0.2, -0.335, 1, 0, 0, 0], age=0.05)
            client.feed("part", [0.2, -0.3, -0.335], age=0.2)  # overtaken on its way

        bench.at(0.05, feed).at(0.6, bench.driver.stop).run()
    assert {tuple(row) for row in bench.log.decisions.state.inputs["part"].value} == {(0.3, -0.2, -0.335)}
    assert bench.entered(State.PAUSED) < bench.log.decisions.time[0]
