from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from robopg.errors import InputError
from robopg.logs import on_arm, read_log, read_recordings
from tests.logs.made import COMMAND, POSITION, ROWS, TIME, read, text, written
from tests.logs.recording import ARM, record_reaches, recorder, state_at, tick_values, write_policy


@pytest.fixture
def table(tmp_path):
    header = "t,q1,q2,q3,cmd1,cmd2,cmd3,dq1,dq2,dq3,tau1,tau2,tau3,try"
    return written(tmp_path / "log.csv", text(header, [TIME, POSITION, COMMAND, POSITION, POSITION, TIME // 0.75]))


def test_joints_are_chosen_renamed_and_scaled(table):
    joints = {"wrist": {"logged": "joint3", "scale": 0.5, "sign": -1, "offset": 1.0}, "joint1": {"unit": "turn"}}
    log = read(table, joints=joints)
    (run,), scale = log.runs, np.array([-0.5, 2 * np.pi])
    assert (log.joints, log.si) == (("wrist", "joint1"), True)
    assert_allclose(run.command.value - [1, 0], COMMAND[:, [2, 0]] * scale, atol=1e-12)
    assert_allclose(run.velocity.value, POSITION[:, [2, 0]] * scale)
    assert_allclose(run.torque.value, POSITION[:, [2, 0]] * [-1, 1])


def test_until_every_joint_has_a_unit_the_numbers_are_the_files(table):
    log = read(table, joints={"joint1": {"unit": "deg", "offset": 1.0}, "joint2": {}})
    assert not log.si
    assert_array_equal(log.runs[0].position.value, POSITION[:, :2])
    with pytest.raises(InputError, match="give --unit"):
        on_arm(log, ARM.model_copy(update={"joints": {name: ARM.joints[name] for name in log.joints}}))


@pytest.mark.parametrize(
    ("mapping", "lengths"),
    [({}, [200]), ({"episode": "try"}, [75, 75, 50]), ({"episode_starts": [0.095, 1.495]}, [140, 50])],
)
def test_episodes_begin_where_the_mapping_says(table, mapping, lengths):
    log = read(table, **mapping)
    assert [len(episode.command.time) for episode in log.episodes] == lengths
    assert sum(len(run.position.time) for run in log.runs) == ROWS


def test_episodes_begin_at_pauses_or_where_the_clock_starts_anew(tmp_path):
    path = written(tmp_path / "log", text("t,q1", [TIME + 5 * (TIME >= 1.2), TIME]))
    assert [len(episode.position.time) for episode in read(path, episode_gap=1).episodes] == [120, 80]
    log = read(written(tmp_path / "log", text("t,q1", [np.arange(ROWS) % 90 / 100, TIME])))
    assert [len(episode.position.time) for episode in log.episodes] == [90, 90, 20]
    assert "Time runs backwards to its start 2 times" in log.notes[0]


def test_a_pose_is_brought_into_the_arms_frame(tmp_path):
    base, turn = Rotation.from_rotvec([0.3, -1, 0.5]), Rotation.from_rotvec([1, 0.2, 0])
    header = "t,q1," + ",".join(f"cube[{index}]" for index in range(7))
    path = written(tmp_path / "log", text(header, [TIME, TIME, POSITION * 100, np.tile(turn.as_quat(), (ROWS, 1))]))
    cube = {
        "columns": "cube",
        "unit": "cm",
        "base": [1, 2, 3],
        "base_orientation": base.as_quat(scalar_first=True).tolist(),
    }
    value = read(path, inputs={"cube": cube | {"quaternion": "xyzw"}}).runs[0].inputs["cube"].value
    assert_allclose(value[:, :3], base.inv().apply(POSITION - np.array([1, 2, 3])), atol=1e-6)
    assert_allclose(value[0, 3:], (base.inv() * turn).as_quat(scalar_first=True), atol=1e-5)
    with pytest.raises(InputError, match='give quaternion = "wxyz" or "xyzw"'):
        read(path, inputs={"cube": cube})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('units = "deg"', "unknown setting 'units'. Did you mean 'unit'"),
        ('unit = "furlong"', "'rad', 'deg', 'turn' or 'range'"),
        ('command = { colums = "cmd*" }', "unknown setting 'command.colums'. Did you mean 'columns'"),
        ("command = { columns = 'cmd*', scale = 0 }", "command: scale cannot be zero"),
        ('command = "cdm*"', r"there is no 'cdm\*'.* It has: t, q1"),
        ('joints = ["joint4"]', "no joint 'joint4'"),
        ('joints = ["a=joint1", "a=joint2"]', "names a joint twice"),
        ('names = ["a", "b"]', "2 names are given for the 3 columns"),
        ('episode = "try"\nepisode_gap = 1', "give one of"),
        ('episode = "trial"', "no episode column 'trial'"),
        ("header_line = 1000", "no rows of numbers"),
        ('position = { file = "q.csv" }', "the log is the folder"),
    ],
)
def test_a_wrong_mapping_says_what_is_wrong(table, content, message):
    with pytest.raises(InputError, match=message):
        read_recordings(table, written(table.with_suffix(".toml"), content))


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    return record_reaches(folder, write_policy(folder / "policy.onnx"), decisions=10)


def test_a_drives_log_is_one_run_with_its_episodes_and_goals(drive):
    log, whole = read(drive, unit="deg"), read_log(drive)
    assert (log.si, log.arm, log.stated_rate, len(log.runs)) == (True, ARM, 200, 1)
    assert_array_equal(log.episodes[1].command.value, whole.ticks.command.position[40:])
    assert [tuple(episode.inputs["goal"].value.ravel()) for episode in log.episodes] == [
        it.goal for it in whole.episodes
    ]


def test_ticks_decoded_together_are_those_that_protobuf_decodes_one_by_one(tmp_path):
    with recorder(tmp_path) as recording:
        for number in range(300):  # zeros are left out of a message, and whole numbers differ in length
            recording.tick(number, **tick_values(number) | {"sequence": number**7, "limits": np.arange(7) * number})
        recording.decision(
            299, sequence=1, episode=28, state=state_at(np.zeros(7), goal=(1, 2, 3)), action=None, latency=None
        )
    log, ticks = read(recording.path), read_log(recording.path).ticks
    measured = [(ticks.measured_at, value) for value in (ticks.position, ticks.velocity, ticks.torque)]
    sent = [(ticks.time, value) for value in (*ticks.command[:2], ticks.feedforward)]
    np.testing.assert_equal(list(log.runs[0].signals().values())[:6], measured + sent)
    assert len(log.episodes) == 29
    assert log.episodes[-1].inputs["goal"].value.tolist() == [[1, 2, 3]]  # an episode that never ended


@pytest.mark.parametrize("form", ["joint{}", "fer_joint{}", "left_joint_{}", "J{}", "joint{zero}"])
def test_joints_are_matched_to_an_arms_by_name(drive, form):
    log = read(drive)
    names = tuple(form.format(number, zero=number - 1) for number in range(7, 0, -1))
    matched = on_arm(replace(log, joints=names), ARM)
    assert matched.joints == tuple(ARM.joints)
    assert_array_equal(matched.episodes[1].position.value, log.episodes[1].position.value[:, ::-1])
    assert len(matched.notes) == (form != "joint{}")


def test_joints_that_could_be_either_arms_are_not_guessed(drive):
    both = tuple(f"{side}_joint_{number}" for side in ("left", "right") for number in range(1, 8))
    with pytest.raises(InputError, match=r"which arm is meant: --joints 'left_joint_\*' or --joints 'right_joint_\*'"):
        on_arm(replace(read(drive), joints=both), ARM)
    with pytest.raises(InputError, match="which is which, as in: --joints joint1=a,"):
        on_arm(replace(read(drive), joints=tuple("abcdefg")), ARM)


@pytest.mark.parametrize("rows", ["1,2\n3,4,5\n6,7\n", "1,2,3\n4,5,6\n"], ids=["a long row", "a short header"])
def test_a_malformed_table_stops_its_folder_only_if_it_is_a_log(table, rows):
    side = written(table.with_name("scores.csv"), f"trial,score\n{rows}")
    assert f"Left out {side}" in read(table.parent).notes[-1]
    written(side, f"time,q1\n{rows}")
    with pytest.raises(InputError, match=r"scores\.csv: .* cells"):
        read(table.parent)
