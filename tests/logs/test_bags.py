import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import Writer
from numpy.testing import assert_allclose, assert_array_equal

from robopg.errors import InputError
from tests.logs.made import COMMAND, NAMES, POSITION, ROWS, TIME, Bag, plain_bag, read

CONTROLLER = "control_msgs/msg/JointTrajectoryControllerState"
FOUR = ["reference", "feedback", "error", "output"]
LAYOUTS = {"foxy": ["desired", "actual", "error"], "humble": [*FOUR, "desired", "actual"], "jazzy": FOUR}


@pytest.mark.parametrize("kind", ["bag", "bz2", "lz4", "db3", "mcap", "zstd-file", "zstd-message", "zstd-storage"])
def test_every_container_gives_the_same_values(tmp_path, kind):
    log = read(plain_bag(tmp_path / "log", kind))
    (run,) = log.runs
    assert (log.joints, log.si, log.cut_short, run.velocity) == (tuple(NAMES), True, False, None)
    assert_array_equal(run.position.value, POSITION)
    assert_array_equal(run.command.value, COMMAND)
    assert_allclose([run.position.time, run.command.time], [TIME, TIME + 0.002], atol=1e-9)
    assert "command is /joint_commands/*/position" in log.notes[-1]


@pytest.mark.parametrize("kind", ["bag", "mcap"])
def test_joints_are_found_by_name_in_each_message_of_two_publishers(tmp_path, kind):
    rng = np.random.default_rng(0)
    with Bag(tmp_path / "log", kind) as bag:
        for row, time in enumerate(TIME):
            order = rng.permutation(3)
            bag.write("/joint_states", time, bag.state(time, np.array(NAMES)[order], POSITION[row, order]), "arm")
            if row % 5 == 0:
                bag.write("/joint_states", time + 0.004, bag.state(time - 0.003, ["finger"], [row / 1e4]), "hand")
    log = read(bag.path)
    for name, values in zip(NAMES, POSITION.T, strict=True):
        assert_allclose(log.runs[0].position.column(log.joints.index(name)), [TIME, values], atol=1e-9)
    assert_allclose(
        log.runs[0].position.column(log.joints.index("finger")), [TIME[::5] - 0.003, TIME[::5] / 100], atol=1e-9
    )


@pytest.mark.parametrize("defined", [True, False], ids=["defined", "no definitions"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_controller_states(tmp_path, layout, defined):
    parts = LAYOUTS[layout]
    lines = [
        "std_msgs/Header header",
        "string[] joint_names",
        *(f"trajectory_msgs/JointTrajectoryPoint {it}" for it in parts),
    ]
    if layout != "foxy":
        lines += ["string[] multi_dof_joint_names"]
        lines += [f"trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_{part}" for part in parts]
    lines += ["float64 speed_scaling_factor"] * (layout == "jazzy")
    with Bag(tmp_path / "log", "db3", {CONTROLLER: "\n".join(lines)}) as bag:
        now = bag.new("builtin_interfaces/Duration", 0, 0)
        rest = [[], *[bag.new("trajectory_msgs/MultiDOFJointTrajectoryPoint", [], [], [], now)] * len(parts)]
        rest = {"foxy": [], "humble": rest, "jazzy": [*rest, 1.0]}[layout]
        for time, position, command in zip(TIME, POSITION, COMMAND, strict=True):
            values = [command, position, command - position, 2 * command, np.empty(0), np.empty(0)][: len(parts)]
            points = [
                bag.new("trajectory_msgs/JointTrajectoryPoint", it, 3 * it, *np.empty((2, 0)), now) for it in values
            ]
            bag.write(
                "/arm/controller_state", time, bag.store.types[CONTROLLER](bag.header(time), NAMES, *points, *rest)
            )
    if not defined:
        with closing(sqlite3.connect(bag.path / "log.db3")) as database:
            database.execute("DROP TABLE message_definitions")
    (run,) = read(bag.path / "log.db3").runs
    signals = [run.position.value, run.command.value, run.velocity.value, run.command_velocity.value]
    assert_array_equal(signals, [POSITION, COMMAND, 3 * POSITION, 3 * COMMAND])


@pytest.fixture(scope="module", params=["bag", "mcap"])
def busy(request, tmp_path_factory):
    """Commands with no names and no stamps, and inputs of three types."""
    own = {"lab/msg/Task": "string note\nuint8 trial\nfloat32[3] target\nuint8[] picture"}
    if request.param == "bag":
        own["tf2_msgs/msg/TFMessage"] = "geometry_msgs/TransformStamped[] transforms"
    with Bag(tmp_path_factory.mktemp("busy") / "log", request.param, own) as bag:
        turn, layout = bag.new("geometry_msgs/Quaternion", 0.6, 0, 0, 0.8), bag.new("std_msgs/MultiArrayLayout", [], 0)
        pose = bag.new("geometry_msgs/Pose", bag.new("geometry_msgs/Point", 1, 2, 3), turn)
        bag.write("/target", 0, bag.new("geometry_msgs/PoseStamped", bag.header(None), pose))
        for row, time in enumerate(TIME):
            bag.write("/joint_states", time, bag.state(time, NAMES, POSITION[row]))
            bag.write("/arm/commands", time, bag.new("std_msgs/Float64MultiArray", layout, COMMAND[row, ::-1].copy()))
            frames = []
            for name, x in [("cube", time), ("lamp", -1)][:: 1 if row % 2 else -1]:
                move = bag.new("geometry_msgs/Transform", bag.new("geometry_msgs/Vector3", x, 0, 0), turn)
                frames.append(bag.new("geometry_msgs/TransformStamped", bag.header(time), name, move))
            bag.write("/tf", time, bag.new("tf2_msgs/TFMessage", frames))
            if row % 80 == 0:
                picture = np.zeros(999, np.uint8)
                bag.write("/task", time, bag.new("lab/Task", "x" * row, row // 80, np.float32([row, 2, 3]), picture))
    return bag.path


def test_commands_goals_and_poses_of_any_type(busy):
    inputs = {"goal": {"columns": "/task/target", "unit": "mm"}, "cube": "/tf/cube", "place": "/target"}
    log = read(busy, command={"columns": "/arm/commands", "names": NAMES[::-1]}, inputs=inputs, episode="/task/trial")
    assert [len(episode.position.time) for episode in log.episodes] == [80, 80, 40]
    assert_array_equal(np.vstack([episode.command.value for episode in log.episodes]), COMMAND)
    last = log.episodes[-1].inputs
    assert_allclose(last["goal"].value, [[0.16, 0.002, 0.003]])
    assert_allclose(last["place"].value, [[1, 2, 3, 0.8, 0.6, 0, 0]])
    assert_allclose(last["cube"].value[:, 0], TIME[160:])
    assert "Times are the recorder's, since /arm/commands has no stamps" in log.notes[0]


def test_topics_that_nothing_explains_are_listed_and_left(busy):
    log = read(busy)
    assert (log.runs[0].command, log.runs[0].inputs) == (None, {})
    assert set(log.unused) == {"/target", "/arm/commands", "/tf", "/task"}
    with pytest.raises(InputError, match=r"no '/task/goal'.*/task/target\[0\]"):
        read(busy, inputs={"goal": "/task/goal"})


def test_a_trajectory_is_a_command_only_if_each_has_one_point(tmp_path):
    with Bag(tmp_path / "log", "mcap") as bag:
        for time, position, command in zip(TIME, POSITION, COMMAND, strict=True):
            soon = bag.new("builtin_interfaces/Duration", 0, 1000)
            point = bag.new("trajectory_msgs/JointTrajectoryPoint", command[::-1].copy(), *np.empty((3, 0)), soon)
            bag.write("/joint_states", time, bag.state(time, NAMES, position))
            for topic, points in (("/stream", [point]), ("/plan", [point, point])):
                bag.write(
                    topic, time, bag.new("trajectory_msgs/JointTrajectory", bag.header(None), NAMES[::-1], points)
                )
    assert_array_equal(read(bag.path, command="/stream").runs[0].command.value, COMMAND)
    with pytest.raises(InputError, match="planned trajectory"):
        read(bag.path, command="/plan")


def test_stamps_of_two_clocks_are_not_mixed(tmp_path):
    with Bag(tmp_path / "log", "bag") as bag:
        for time, position in zip(TIME, POSITION, strict=True):
            bag.write("/joint_states", time, bag.state(time, NAMES, position))
            bag.write("/joint_commands", time, bag.state(time - 3, NAMES, position))
    assert_allclose(read(bag.path).runs[0].command.time, TIME, atol=1e-9)
    assert_allclose(read(bag.path, clock="stamp").runs[0].command.time, TIME - 3, atol=1e-9)


def test_two_arms_with_the_same_names_must_be_told_apart(tmp_path):
    with Bag(tmp_path / "log", "bag") as bag:
        for topic, values in (("/left/joint_states", POSITION), ("/right/joint_states", COMMAND)):
            bag.write(topic, 0, bag.state(0, NAMES, values[0]))
    with pytest.raises(InputError, match="could be the position: choose with --position"):
        read(bag.path)
    assert_array_equal(read(bag.path, position="/right/joint_states").runs[0].position.value, COMMAND[:1])


@pytest.mark.parametrize("kind", ["bag", "lz4", "db3", "mcap"])
def test_a_cut_anywhere_gives_a_prefix_that_grows_with_the_file(tmp_path, kind):
    path = plain_bag(tmp_path / "log", kind)
    data, counts = (path if path.is_file() else path / f"log.{kind}").read_bytes(), []
    for size in range(20, len(data) - 4200 * (kind != "mcap"), len(data) // 23):
        (tmp_path / "cut").write_bytes(data[:size])
        try:
            log = read(tmp_path / "cut")
        except InputError:
            counts.append(0)
            continue
        counts.append(len(log.runs[0].position.time))
        assert log.cut_short
        assert_array_equal(log.runs[0].position.value, POSITION[: counts[-1]])
    assert counts == sorted(counts)
    assert len(set(counts)) > 4
    assert counts[-1] > 0.7 * ROWS


def test_the_chunk_that_ros_1_had_open_at_a_crash_is_read(tmp_path):
    with Bag(tmp_path / "log", "bag") as bag:
        for row in range(20):
            bag.write("/joint_states", TIME[row], bag.state(TIME[row], NAMES, POSITION[row]))
    data = bytearray(bag.path.read_bytes())
    index, size = data.index(b"index_pos=") + 10, data.index(b"size=") + 5
    end = size + 8 + int.from_bytes(data[size : size + 4], "little")
    data[index : index + 8], data[size : size + 8] = bytes(8), bytes(8)  # rosbag fills these in afterwards
    (tmp_path / "log.bag.active").write_bytes(data[: end - 5])
    log = read(tmp_path)
    assert log.cut_short
    assert_array_equal(log.runs[0].position.value, POSITION[:19])


def test_a_crashed_ros_2_folder_gives_its_parts_and_its_write_ahead_log(tmp_path):
    whole, folder = plain_bag(tmp_path / "log", "db3") / "log.db3", tmp_path / "run"
    folder.mkdir()
    shutil.copy(whole, folder / "run_0.db3")
    with closing(sqlite3.connect(whole, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("DELETE FROM messages WHERE id > 100")
        for end in ("", "-wal"):
            shutil.copy(f"{whole}{end}", folder / f"run_1.db3{end}")
    (folder / "run_2.db3").touch()
    before = {file: file.read_bytes() for file in folder.iterdir()}
    log = read(folder)
    assert log.cut_short
    assert_array_equal(np.vstack([run.position.value for run in log.runs]), np.vstack([POSITION, POSITION[:50]]))
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_damage_anywhere_is_a_message_and_never_a_traceback(tmp_path, kind):
    path, rng, refused = plain_bag(tmp_path / "log", kind), np.random.default_rng(0), 0
    whole = np.fromfile(path if path.is_file() else path / f"log.{kind}", np.uint8)
    for _ in range(60):
        data, places = whole.copy(), (rng.random(3) ** 2 * len(whole)).astype(int)
        data[places] = rng.integers(256, size=3)
        data.tofile(tmp_path / "damaged")
        try:
            read(tmp_path / "damaged")
        except InputError:
            refused += 1
    assert refused > 5


def test_a_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("robopg.logs.unpacking.ALWAYS_ALLOWED", 2**20)
    with (tmp_path / "log").open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_message(writer.register_channel("/zeros", "cdr", 0), 0, bytes(2**23), 0)
        writer.finish()
    with pytest.raises(InputError, match="over 500 times its size"):
        read(tmp_path / "log")
