import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap_protobuf.writer import Writer

from robopg.errors import InputError
from robopg.logs import log_files, read_log, read_recordings
from robopg.logs.formats.drive import as_recording
from robopg.wire.generated.log_pb2 import LogEvent, LogSetup, LogTick
from tests.logs.recording import ARM, contract, record_reaches, recorder, tick_values

SETUP = {"format": 1, "arm": ARM.model_dump_json(), "contract": contract().model_dump_json()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """60 ticks, flushed after every 10."""
    with recorder(tmp_path_factory.mktemp("logs")) as recording:
        for number in range(60):
            recording.tick(number, **tick_values(number))
            if number % 10 == 9:
                recording.event(number, "running", "")
    return recording.path


def written_by_mcap(path, *messages):
    with Writer(str(path)) as writer:
        for topic, message in messages:
            writer.write_message(topic, message, log_time=0, publish_time=0)
    return path


def test_a_cut_anywhere_gives_a_prefix_that_grows_with_the_file(whole, tmp_path):
    data, positions, counts = whole.read_bytes(), read_log(whole).ticks.position, []
    for size in [*range(8, len(data), 97), len(data) - 1]:
        (tmp_path / "cut").write_bytes(data[:size])
        if not counts and size < 2000:
            with pytest.raises(InputError, match="cut short before its first message"):
                read_log(tmp_path / "cut")
        elif size > 6000:
            log = read_log(tmp_path / "cut")
            counts.append(len(log.ticks.time))
            assert log.cut_short
            assert np.array_equal(log.ticks.position, positions[: counts[-1]])
    assert counts == sorted(counts)
    assert set(counts) >= {10, 20, 30, 40, 50, 60}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_a_flipped_bit_is_refused_or_changes_nothing(whole, data):
    damaged, path = bytearray(whole.read_bytes()), whole.with_suffix(".damaged")
    damaged[data.draw(st.integers(0, 2**20)) % len(damaged)] ^= 1 << data.draw(st.integers(0, 7))
    path.write_bytes(damaged)
    try:
        log = read_log(path)
    except InputError:
        return
    np.testing.assert_equal(log.ticks, read_log(whole).ticks)


@pytest.mark.parametrize("end", [None, -3000], ids=["finished", "cut short"])
@pytest.mark.parametrize("offset", [0, 1000], ids=["opcode", "data"])
def test_a_damaged_chunk_is_never_passed_over(whole, tmp_path, end, offset):
    data = bytearray(whole.read_bytes())
    with whole.open("rb") as file:
        data[make_reader(file).get_summary().chunk_indexes[2].chunk_start_offset + offset] ^= 0x80
    (tmp_path / "log").write_bytes(data[:end])
    with pytest.raises(InputError, match=rf"^{tmp_path}/log is damaged"):
        read_log(tmp_path / "log")


@pytest.mark.parametrize(("content", "message"), [(b"", "is empty"), (b"time,joint1\n0,0\n", "is not an MCAP file")])
def test_other_files_are_named_for_what_they_are(tmp_path, content, message):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "log")


@pytest.mark.parametrize(
    ("messages", "message"),
    [
        ([], "not a robopg log"),
        ([("/rosout", LogEvent())], "not a robopg log"),
        ([("/robopg/setup", LogSetup(format=2))], "log format 2, not 1. Upgrade robopg"),
        ([("/robopg/setup", LogSetup(format=1, arm="{"))], "cannot be decoded"),
        ([("/robopg/setup", LogSetup(**SETUP)), ("/robopg/tick", LogTick(limits=[0]))], "does not have 7 values"),
    ],
)
def test_other_mcap_files_give_one_line(tmp_path, messages, message):
    with pytest.raises(InputError, match=rf"^{tmp_path}/log .*{message}.*\Z"):
        read_log(written_by_mcap(tmp_path / "log", *messages))


@pytest.mark.parametrize("limits", [[], [4096] * 6, [1] * 8])
def test_a_tick_with_too_few_or_too_many_limits_is_refused(tmp_path, limits):
    lists = dict.fromkeys(("position", "velocity", "torque", "feedforward"), [0.0] * 7)
    tick = LogTick(**lists, command=dict.fromkeys(("position", "velocity", "acceleration"), [0.0] * 7), limits=limits)
    with pytest.raises(InputError, match="limits does not have 7 values"):
        read_log(written_by_mcap(tmp_path / "log", ("/robopg/setup", LogSetup(**SETUP)), ("/robopg/tick", tick)))


def test_unknown_topics_are_passed_over_and_empty_tables_keep_their_shape(tmp_path):
    log = read_log(written_by_mcap(tmp_path / "log", ("/robopg/setup", LogSetup(**SETUP)), ("/camera", LogEvent())))
    assert log.ticks.command.position.shape == log.decisions.action.shape == (0, 7)
    assert log.decisions.state.inputs["goal"].value.shape == (0, 3)
    assert log.events == ()


def test_a_drive_is_the_same_recording_by_either_reader(tmp_path, seeker):
    data = record_reaches(tmp_path, seeker, episodes=3, decisions=60).read_bytes()
    (path := tmp_path / "crashed").write_bytes(data[: len(data) * 9 // 10])
    both = as_recording(read_log(path)), *read_recordings(path)
    assert [(each.cut_short, len(each.episodes) > 1) for each in both] == [(True, True)] * 2
    np.testing.assert_equal(*([trace.signals() for trace in (*each.runs, *each.episodes)] for each in both))


def test_missing_logs(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_log(*log_files(tmp_path / "nothing.mcap"))
    with pytest.raises(InputError, match="holds no logs"):
        log_files(tmp_path)
