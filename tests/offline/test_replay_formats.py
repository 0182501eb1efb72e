"""Replay of logs that hold only joints, and what it says beside the action error."""

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.drive import drive
from robopg.emulate import Lockstep, Mismatch
from robopg.errors import InputError
from robopg.learn import checkpoint, graph
from robopg.logs import LogMapping, read_log
from robopg.offline import replay
from robopg.policy import Policy
from robopg.policy.checksum import sealed
from robopg.report import write_result
from robopg.simulate import TaskVectorEnv
from tests.logs.recording import record_reaches, recorder
from tests.scripted import write_policy

ARM, DEGREES = load_arm("openarm"), LogMapping(unit="deg")
TIME = np.arange(0, 2, 0.02)


def table(path, position, command=None, time=TIME):
    parts = {"position": position} | ({} if command is None else {"command": command})
    names = [f"{joint}.{part}" for part in parts for joint in ARM.joints]
    values = np.column_stack([time, *map(np.degrees, parts.values())])
    np.savetxt(path, values, "%.7f", ",", header=",".join(["time", *names]), comments="")
    return path


def ramp(speed):
    return ARM.column("home") + np.outer(TIME, speed * np.eye(7)[0])


def test_the_logged_action_is_the_one_that_gives_the_commands_speed(tmp_path):
    """The shoulder's full speed is 1.3 rad/s, so a quarter of it is the action 0.5."""
    log = table(tmp_path / "log.csv", ramp(0.325) - 0.01, ramp(0.325))
    same, other = (write_policy(tmp_path / f"{a}.onnx", constant=[a, 0, 0, 0, 0, 0, 0]) for a in (0.5, 0.2))
    result = replay(log, same, mapping=DEGREES)
    assert result.max_action_error < 1e-3
    assert (result.same_policy, result.skipped) == (False, 0)
    assert any("has no goal" in note for note in result.notes)
    assert replay(log, other, mapping=DEGREES).max_action_error == pytest.approx(0.3, abs=1e-3)


def test_no_states_are_made_up_for_a_pause(tmp_path):
    log = table(tmp_path / "log.csv", ramp(0.325) - 0.01, ramp(0.325), time=TIME + 60 * (TIME > 1))
    result = replay(log, write_policy(tmp_path / "p.onnx", constant=[0.5, 0, 0, 0, 0, 0, 0]), mapping=DEGREES)
    assert 90 < result.decisions < 100
    assert result.max_action_error < 1e-3


def test_what_lies_beside_a_drives_log_is_named_and_stops_nothing(tmp_path, seeker):
    record_reaches(tmp_path, seeker, episodes=1, decisions=30)
    (tmp_path / "damaged.mcap").write_bytes(b"no log")
    with recorder(tmp_path):
        pass
    result = replay(tmp_path, seeker)
    assert ["Left out" in note for note in result.notes if "damaged.mcap" in note] == [True]
    assert any("it has no ticks" in note for note in result.notes)
    assert "only copies of its measurements" in result.notes[-1]  # so the simulator did get the other drive


def test_an_excitation_alone_is_refused_as_that(excited, seeker):
    with pytest.raises(InputError, match="is an excitation"):
        replay(excited[0].log, seeker)


def test_without_commands_there_is_no_action_error_and_no_simulation(tmp_path, seeker):
    result = replay(table(tmp_path / "log.csv", ramp(0.3)), seeker, mapping=DEGREES)
    assert (result.max_action_error, result.simulation, result.unfamiliar_fraction) == (None, None, None)
    assert result.decisions > 90
    write_result(tmp_path / "replay.html", result)
    assert "were not simulated" in (tmp_path / "replay.html").read_text()


def test_states_far_from_training_are_counted_and_named(tmp_path, policy_file):
    header, _ = checkpoint.load(policy_file.parent)
    agent, policy_file = header.new_agent(), tmp_path / "policy.onnx"
    policy_file.write_bytes(sealed(graph.model(agent, header.contract).SerializeToString()))
    assert Policy(policy_file).observed is None  # it has seen nothing yet
    envs, rng = TaskVectorEnv(32, ARM), np.random.default_rng(0)
    envs.reset(seed=0)
    agent.absorb(np.concatenate([envs.step(rng.uniform(-1, 1, (32, 7)))[0] for _ in range(20)]))
    policy_file.write_bytes(sealed(graph.model(agent, header.contract).SerializeToString()))
    usual = replay(table(tmp_path / "usual.csv", ramp(0.05) - 0.001, ramp(0.05)), policy_file, mapping=DEGREES)
    sagging = replay(
        table(tmp_path / "sag.csv", ramp(0.05) - 0.4 * np.eye(7)[0], ramp(0.05)), policy_file, mapping=DEGREES
    )
    assert usual.unfamiliar_fraction < 0.1
    assert (sagging.unfamiliar_fraction, sagging.unfamiliar_term) == (1, "command_lead")


def test_the_simulation_shows_where_a_pushed_arm_parts_from_it(tmp_path, seeker):
    world = Lockstep(ARM, Mismatch(), pose=ARM.column("home"))
    world.inject("pushed,joint=joint4,at=3,duration=0.4,size=3.3")
    log = drive(ARM, world.port, policy=seeker, episodes=1, clock=world.clock, log=tmp_path).log
    simulation = replay(log, seeker).simulation
    pushed = [each for each in simulation.parted if "joint4" in each.joints]
    assert [each.start < 3.2 < each.end < 4 for each in pushed] == [True]
    assert read_log(log).episodes[0].start < pushed[0].start
