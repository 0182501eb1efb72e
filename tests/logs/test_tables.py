import json
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from robopg.errors import InputError
from robopg.logs import read_recordings
from tests.logs.made import COMMAND, POSITION, ROWS, TIME, read, text, written

HEADER = "time,q1,q2,q3,cmd1,cmd2,cmd3"
CLEAN = text(HEADER, [TIME, POSITION, COMMAND])
BODY = CLEAN.removeprefix(HEADER + "\n")


def assert_whole(log):
    (run,) = log.runs
    assert_allclose(run.position.time, TIME, atol=1e-6)
    assert_allclose([run.position.value, run.command.value], [POSITION, COMMAND], atol=1e-12)
    assert not log.cut_short


SAVED = {
    "clean": CLEAN,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"').replace(".", ",") + '"\n',
    "title": "Arm test, run 3\nDate,2026-03-04,,,,,\nRate,100\n\n" + CLEAN,
    "units below the header": f"{HEADER}\ns,rad,rad,rad,rad,rad,rad\n{BODY}",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "empty rows and a footer": CLEAN.replace("\n0.500000", "\n\n,,,,,,\n# paused\n0.500000") + "End of log\n",
    "the header again": CLEAN.replace("\n0.500000", f"\n{HEADER}\n0.500000"),
    "an index and text": ",mode," + HEADER + "\n" + "".join(f"{n},run,{it}\n" for n, it in enumerate(BODY.split())),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way):
    log = read(written(tmp_path / "log.csv", SAVED[way]))
    assert_whole(log)
    assert (log.joints, log.si) == (("joint1", "joint2", "joint3"), way == "units below the header")


@pytest.mark.parametrize(
    ("position", "command", "joint"),
    [
        ("joint_{}_pos", "joint_{}_cmd", "joint_1"),
        ("J{}", "J{} Target", "J1"),
        ("actual_q_{}", "target_q_{}", "joint1"),
        ("q_{}", "q_d_{}", "joint1"),
        ("measuredPosition{}", "desiredPosition{}", "joint1"),
        ("observation.state.m{}.pos", "action.m{}.pos", "m1"),
        ("Present_Position.m{}", "Goal_Position.m{}", "m1"),
        ("/arm/joint_states/Red/{}/position", "/arm/joint_commands/Red/{}/position", "Red/1"),
        ("/jtc/state/feedback/positions[{}]", "/jtc/state/reference/positions[{}]", "joint2"),
    ],
)
def test_usual_names_need_no_options_in_any_order(tmp_path, position, command, joint):
    names = [*map(position.format, (1, 2, 3)), *map(command.format, (3, 1, 2)), "ee_pos_x", "q1_error", "state", "t"]
    log = read(written(tmp_path / "log", text(",".join(names), [POSITION, COMMAND[:, [2, 0, 1]], POSITION, TIME])))
    assert_whole(log)
    assert (log.joints[0], log.unused) == (joint, ("ee_pos_x", "q1_error", "state"))
    assert log.notes[-1].startswith("Taken by their names: position is")


def test_units_in_the_header_count_before_the_option(tmp_path):
    header = "Time (ms),q1 [deg],q2_deg,q3 (rad),cmd1,cmd2,cmd3,dq1 [rpm]"
    scale = [180 / np.pi, 180 / np.pi, 1]
    (run,) = read(
        written(tmp_path / "log", text(header, [TIME * 1e3, POSITION * scale, COMMAND * scale, 60 + 0 * TIME]))
    ).runs
    assert_allclose([run.position.value, run.command.value], [POSITION, COMMAND], atol=1e-7)
    assert_allclose([run.position.time[-1], run.velocity.value[0, 0]], [1.99, 2 * np.pi])
    assert_allclose(read(tmp_path / "log", unit="turn").runs[0].position.value, POSITION, atol=1e-7)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%f+01:00",
        "%Y-%m-%d %H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%H:%M:%S.%f",
    ],
)
def test_date_stamps_through_midnight(tmp_path, form):
    stamps = [(datetime(2026, 3, 4, 23, 59, 59) + timedelta(seconds=time)).strftime(form) for time in TIME]
    rows = [f"{stamp},{row.partition(',')[2]}\n" for stamp, row in zip(stamps, BODY.split(), strict=True)]
    assert_whole(read(written(tmp_path / "log", "".join([HEADER, "\n", *rows]))))


@pytest.mark.parametrize(
    ("start", "factor", "unit"), [(0, 1e3, "ms"), (0, 1e6, "us"), (1.7e9, 1e3, "ms"), (1.7e9, 1e9, "ns")]
)
def test_a_unit_of_time_is_never_taken_in_silence(tmp_path, start, factor, unit):
    path = written(tmp_path / "log", text(HEADER, [(TIME + start) * factor, POSITION, COMMAND]))
    assert_whole(log := read(path))
    assert f"taken to be in {unit}, which gives 100 Hz" in log.notes[0]
    assert len(read(path, time_unit=unit).notes) == 1


def test_plotjuggler_leaves_cells_empty_and_each_series_keeps_its_own_times(tmp_path):
    lines = ["__time,/joint_states/header/stamp,/joint_states/a/position,/joint_commands/a/position,/rosout/text,"]
    for time, position, command in zip(TIME + 1.7e9, POSITION[:, 0], COMMAND[:, 0], strict=True):
        lines += [f"{time:.6f},{time:.6f},{position},,,", f"{time + 0.004:.6f},,NaN,{command},,"]
    log = read(written(tmp_path / "log", "\n".join([*lines, '1700000003,,,,"done, really",\n'])))
    assert (log.joints, log.si) == (("a",), True)
    assert_allclose(log.runs[0].position.column(0), [TIME, POSITION[:, 0]], atol=1e-6)
    assert_allclose(log.runs[0].command.column(0), [TIME + 0.004, COMMAND[:, 0]], atol=1e-6)


@pytest.mark.parametrize("layout", ["a row for each joint", "lists in cells", "rostopic"])
def test_joint_names_in_cells_are_followed_when_their_order_changes(tmp_path, layout):
    rng, names = np.random.default_rng(1), np.array(["a", "b", "c"])
    lines = {
        "a row for each joint": ["time,joint,position"],
        "lists in cells": ["time,name,position"],
        "rostopic": ["%time,field.name0,field.name1,field.name2,field.position0,field.position1,field.position2"],
    }[layout]
    for time, row in zip(TIME, POSITION, strict=True):
        order = rng.permutation(3)
        lines += {
            "a row for each joint": [f"{time},{names[at]},{row[at]}" for at in order],
            "lists in cells": [f'{time},"{names[order].tolist()}","{row[order].tolist()}"'],
            "rostopic": [",".join(map(str, [time, *names[order], *row[order]]))],
        }[layout]
    log = read(written(tmp_path / "log", "\n".join([*lines, ""])), joints="a,b,c")
    assert_allclose(log.runs[0].position.at(TIME), POSITION, atol=1e-12)


def test_one_joints_rows_after_anothers_under_their_ids(tmp_path):
    columns = [np.tile(TIME, 3), np.repeat([1, 2, 3], ROWS), POSITION.T.ravel(), COMMAND.T.ravel()]
    (run,) = read(written(tmp_path / "log", text("time,motor_id,position,command", columns))).runs
    assert_allclose([run.position.at(TIME), run.command.at(TIME)], [POSITION, COMMAND], atol=1e-12)


def test_a_short_last_number_in_a_typed_table_is_no_cut(tmp_path):
    log = read(written(tmp_path / "log", "time,q1\n0,0.25\n0.1,1.5\n0.2,3"))
    assert (log.cut_short, log.runs[0].position.value[-1]) == (False, 3)


def test_clocks_in_two_parts_for_the_commands_alone_and_as_a_count(tmp_path):
    header = "stamp_sec,stamp_nanosec,cmd_time,q1,cmd1,q2,speed"
    path = written(tmp_path / "log", text(header, [TIME // 1, TIME % 1 * 1e9, TIME + 0.004, POSITION, TIME]))
    (run,) = read(path).runs
    assert_allclose([run.position.time, run.command.time], [TIME, TIME + 0.004])
    assert run.velocity is None  # no one joint's
    assert_whole(read(written(path, text(HEADER, [np.arange(ROWS), POSITION, COMMAND])), rate=100))


def test_a_missing_number_in_the_first_column_costs_only_itself(tmp_path):
    log = read(written(tmp_path / "log", "q1,q2,t\n1,2,0.1\nnan,3,0.2\nN/A,4,0.3\n1,5,0.4\n1,6,\n"))
    assert_array_equal(log.runs[0].position.value, [[1, 2], [np.nan, 3], [np.nan, 4], [1, 5]])
    assert log.notes[0] == "Rows with no time were left out: 1."


def test_a_table_with_no_header(tmp_path):
    path = written(tmp_path / "log", text(None, [TIME, POSITION, COMMAND], " "))
    assert_whole(read(path, time="1", position=["2", "3", "4"], command=["5", "6", "7"]))
    assert len(read(path).joints) == 6
    assert "first column rises, so it was taken as time" in read(path).notes[0]


def test_a_cut_anywhere_gives_whole_rows(tmp_path):
    end = CLEAN.index("\n1.000000") + 1
    for size in range(end + 1, CLEAN.index("\n", end)):
        log = read(written(tmp_path / "log", CLEAN[:size] + "\0" * 50 * (size % 7 == 0)))
        assert log.cut_short
        assert_array_equal(log.runs[0].command.value, COMMAND[:100])


def test_blocks_join_without_a_seam(tmp_path, monkeypatch):
    monkeypatch.setattr("robopg.logs.formats.text._BLOCK", 2000)
    monkeypatch.setattr("robopg.logs.formats.text._TOP_LINES", 30)
    assert_whole(read(written(tmp_path / "log", CLEAN.rstrip())))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        (HEADER + "\n", "no rows of numbers"),
        (
            CLEAN.replace(",0.029996,", ",0.02x996,").replace("\n0.500000,", "\n0.500000,oops"),
            "'q1' has .*not a plain number",
        ),
        (CLEAN.replace("\n0.500000,", "\n0.500000,1,"), "a row has 8 cells, not 7: '0.500000"),
        (CLEAN.replace("q2", "q1"), "two columns are named 'q1'"),
        (CLEAN.replace("q2,", ""), "header has 6 names, and its rows have 7"),
        (CLEAN.replace("time", "when"), "give --time COLUMN or --rate HZ"),
        (text("time,q1", [TIME * 100, TIME]), "goes up by 1 a row"),
        ('time,q1\n10,"1,200"\n20,"1,201"\n', "'q1' has '1,200', which may be 1200 or 1.200"),
        ("time;q1\n10;998\n20;1.002\n", "'q1' has '1.002', which may be 1002 or 1.002"),
        ("time;q1;q2\n10;1 200;1 300\n20;1 201;1 301\n", "'q1' has '1 200' in data row 1"),
        ('time,q1,q2\n0.1,0.5,"1,200.5"\n0.2,0.5,"1,200.5"\n', "'q2' has '1,200.5' in data row 1"),
        (text("time,q1", [45355 + TIME / 1e4, TIME]), "a spreadsheet's days"),
        (text("time,pos_x", [TIME, TIME]), "give --position"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=range(15),
)
def test_what_cannot_be_told_is_an_error_that_says_why(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"^{tmp_path}/log: .*{message}"):
        read(written(tmp_path / "log", content))


def test_parquet_with_vectors_dates_and_pictures(tmp_path):
    stamps = np.datetime64("2026-03-04", "ms") + (TIME * 1000).round().astype(int)
    columns = {"at": stamps, "qpos": POSITION.tolist(), "ctrl": COMMAND.tolist(), "image": [b"png"] * ROWS}
    pq.write_table(pa.table(columns), path := tmp_path / "log")
    assert_whole(read(path))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="Parquet keeps its index at the end"):
        read(path)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_npz_either_way_round_with_names_and_no_pickle(tmp_path):
    arrays = {"q": POSITION.T, "q_cmd": COMMAND, "dt": 0.01, "joint_names": ["a", "b", "c"], "info": np.array(Trap())}
    np.savez_compressed(tmp_path / "log.npz", **arrays)
    assert_whole(log := read(tmp_path / "log.npz"))
    assert log.joints == ("a", "b", "c")
    assert "info is pickled" in log.notes[0]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpy_files_give_the_arrays_or_rows_before_a_cut(tmp_path, save):
    save(tmp_path / "log.npz", t=TIME, q=POSITION, cmd=COMMAND)
    np.save(tmp_path / "log.npy", np.column_stack([TIME, POSITION]))
    for name, rows in (("log.npz", 200), ("log.npy", 168)):
        (tmp_path / "cut").write_bytes((tmp_path / name).read_bytes()[:-1000])
        log = read(tmp_path / "cut")
        assert (log.cut_short, log.runs[0].command) == (True, None)
        assert_array_equal(log.runs[0].position.value, POSITION[:rows])


@pytest.mark.parametrize("kind", ["npz", "parquet", "texts"])
def test_a_bomb_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("robopg.logs.unpacking.ALWAYS_ALLOWED", 2**20)
    np.savez_compressed(tmp_path / "log.npz", q=np.zeros(2**21, np.int8))
    pq.write_table(pa.table({"q": np.zeros(2**21)}), tmp_path / "log.parquet")
    pq.write_table(pa.table({"text": ["x" * 2**14] * 2**10}), tmp_path / "log.texts")
    with pytest.raises(InputError, match="over 500 times its size"):
        read(tmp_path / f"log.{kind}")


def lerobot(folder, names, template="data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"):
    features = {key: {"dtype": "float32", "names": names} for key in ("action", "observation.state")}
    info = {"codebase_version": "v2.1", "fps": 100, "chunks_size": 2, "data_path": template, "features": features}
    written(folder / "meta/info.json", json.dumps(info))
    written(folder / "meta/episodes.jsonl", "".join(f'{{"episode_index": {number}}}\n' for number in range(3)))
    for number in range(4):  # the last is a stray
        columns = {"observation.state": POSITION.tolist(), "action": COMMAND.tolist(), "frame_index": np.arange(ROWS)}
        (folder / f"data/chunk-00{number // 2}").mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), folder / f"data/chunk-00{number // 2}/episode_00000{number}.parquet")
    return folder


@pytest.mark.parametrize("names", [["a", "b", "c"], {"motors": ["a", "b", "c"]}, {"c": 2, "a": 0, "b": 1}, None])
def test_lerobot_names_in_each_form(tmp_path, names):
    log = read(lerobot(tmp_path, names))
    assert log.joints == (("a", "b", "c") if names else ("joint1", "joint2", "joint3"))
    assert (len(log.episodes), log.si, log.cut_short) == (3, False, False)
    assert_allclose(log.episodes[2].command.at(TIME), COMMAND)


def test_lerobot_that_is_unfinished_or_wrong(tmp_path):
    last = lerobot(tmp_path, None) / "data/chunk-001/episode_000002.parquet"
    last.write_bytes(last.read_bytes()[:500])
    assert (len(read(tmp_path).episodes), read(tmp_path).cut_short) == (2, True)
    with pytest.raises(InputError, match="3 values in a row, and 2 names"):
        read(lerobot(tmp_path, ["a", "b"]))
    with pytest.raises(InputError, match="leads out of the dataset"):
        read(lerobot(tmp_path, None, "../{episode_index}.parquet"))


def test_a_folder_gives_its_logs_in_order_and_names_what_it_left(tmp_path):
    for name in ("run10.csv", "run2.csv", "day/run1.tsv", ".hidden.csv", "joint_commands.csv"):
        written(tmp_path / name, CLEAN)
    written(tmp_path / "notes.txt", "seconds,loss\n0.1,3\n0.2,2\n")
    (tmp_path / "day/loop").symlink_to(tmp_path)
    logs = read_recordings(tmp_path)
    assert [log.path.name for log in logs] == ["run1.tsv", "run2.csv", "run10.csv"]
    assert ["joint_commands.csv" in logs[-1].notes[-2], "notes.txt" in logs[-1].notes[-1]] == [True, True]


def test_our_own_logs_need_no_extra():
    code = (
        "import sys; sys.modules.update(pyarrow=None, rosbags=None, scipy=None, mujoco=None); import robopg.offline;"
        "assert robopg.offline.inspect('tests/stored/log-1.mcap').rows == 2323"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_numbered_point_is_no_command_of_the_first_three_joints(tmp_path):
    content = text("time,q0,q1,q2,q3,q4,q5,goal_0,goal_1,goal_2", [TIME, POSITION, POSITION, COMMAND])
    log = read(written(tmp_path / "log.csv", content))
    assert (log.runs[0].command, log.unused) == (None, ("goal_0", "goal_1", "goal_2"))


def test_desired_positions_may_end_in_d(tmp_path):
    assert_whole(read(written(tmp_path / "log.csv", f"time,q1,q2,q3,q1_d,q2_d,q3_d\n{BODY}")))


def test_a_vectors_part_keeps_the_name_that_aloha_gives_it(tmp_path):
    names = ("waist", "wrist_angle", "wrist_rotate")
    header = ",".join(f"{vector}/{name}" for vector in ("observation.state", "action") for name in names)
    assert read(written(tmp_path / "log.csv", f"time,{header}\n{BODY}")).joints == names


def test_two_clocks_named_t_are_not_a_joint(tmp_path):
    np.savez(tmp_path / "log.npz", t=TIME, qpos=POSITION, t_cmd=TIME[::2], ctrl=COMMAND[::2])
    (run,) = read(tmp_path / "log.npz").runs
    assert_array_equal(run.position.value, POSITION)
    assert_array_equal(run.command.time, TIME[::2])


def test_the_last_state_may_have_no_action(tmp_path):
    np.savez(tmp_path / "log.npz", time=TIME + 5, qpos=POSITION, actions=COMMAND[:-1])
    (run,) = read(tmp_path / "log.npz").runs
    assert_array_equal(np.column_stack(run.command), np.column_stack([TIME + 5, COMMAND])[:-1])


@pytest.mark.parametrize("clock", [{"dt": 0.01}, {"t": TIME.reshape(2, -1)}, {"t": TIME[: ROWS // 2]}])
def test_arrays_may_have_an_axis_of_episodes(tmp_path, clock):
    np.savez(tmp_path / "log.npz", qpos=POSITION.reshape(2, -1, 3), actions=COMMAND.reshape(2, -1, 3), **clock)
    _, second = read(tmp_path / "log.npz").episodes
    assert_array_equal([second.position.value, second.command.value], [POSITION[ROWS // 2 :], COMMAND[ROWS // 2 :]])
    assert_allclose(np.diff(second.position.time), 0.01)


def test_points_for_each_link_are_not_episodes(tmp_path):
    np.savez(tmp_path / "log.npz", t=TIME, q=POSITION, cmd=COMMAND, link_pos=np.zeros((ROWS, 40, 3)))
    assert_whole(read(tmp_path / "log.npz"))
