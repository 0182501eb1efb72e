import csv

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory

from robopg.errors import InputError
from robopg.logs import LogMapping, read_log, read_recordings
from robopg.offline import convert, replay
from tests.logs.made import COMMAND, POSITION, TIME, plain_bag, read, text, written
from tests.logs.recording import record_reaches, write_policy

NAMES = ["=HYPERLINK(1)", 'goal "x", time', "-2+3"]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    holes = np.where(np.arange(600).reshape(-1, 3) % 17 == 0, np.nan, POSITION)
    time = (TIME % 0.8)[np.r_[:30, 31, 30, 32:200]]
    table = written(folder / "log.csv", text("t,q1,q2,q3,u,v,w,episode", [time, holes, COMMAND, TIME // 0.8 - 1]))
    drive = record_reaches(folder, write_policy(folder / "policy.onnx"), decisions=10)
    return {
        "table": (table, LogMapping.parse({"names": NAMES, "inputs": {"scale": ["u", "v", "w"]}}, "")),
        "bag": (plain_bag(folder / "log.bag", "bag"), None),
        "drive": (drive, None),
        "part of a drive": (drive, LogMapping.parse({"joints": "b=joint2,a=joint1"}, "")),
    }


def values(recording):
    traces = [[trace.signals() for trace in each] for each in (recording.runs, recording.episodes)]
    return recording.joints, recording.si, traces


@pytest.mark.parametrize("suffix", [".mcap", ".parquet", ".csv"])
@pytest.mark.parametrize("source", ["table", "bag", "drive", "part of a drive"])
def test_a_converted_log_opens_with_no_options_and_the_same_values(sources, tmp_path, source, suffix):
    path, mapping = sources[source]
    (file,) = convert(path, tmp_path / f"out{suffix}", mapping).files
    np.testing.assert_equal(values(read(file)), values(*read_recordings(path, mapping)))
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("suffix", [".mcap", ".csv"])
def test_units_can_still_be_given_after_converting(sources, tmp_path, suffix):
    (file,) = convert(sources["table"][0], tmp_path / f"out{suffix}").files
    np.testing.assert_equal(values(read(file, unit="deg")), values(read(sources["table"][0], unit="deg")))


def test_no_cell_of_a_csv_is_a_formula(sources, tmp_path):
    convert(sources["table"][0], tmp_path / "out.csv", sources["table"][1])
    header = next(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert "position/=HYPERLINK(1)" in header
    assert all(name[0].isalpha() for name in header)


def test_mcaps_own_reader_decodes_a_converted_log(sources, tmp_path):
    with convert(sources["bag"][0], tmp_path / "out.mcap").files[0].open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        samples = [it.decoded_message.value for it in reader.iter_decoded_messages(topics=["/robopg/samples/command"])]
    assert np.array_equal(samples, COMMAND)


def test_converting_repairs_a_crashed_drive(sources, tmp_path):
    data = (drive := sources["drive"][0]).read_bytes()
    (tmp_path / "crashed.mcap").write_bytes(data[: len(data) * 3 // 4])
    out = tmp_path / "out.mcap"
    assert convert(tmp_path / "crashed.mcap", out).cut_short
    before, after = read_log(tmp_path / "crashed.mcap"), read_log(out)
    assert (before.cut_short, after.cut_short, len(after.ticks.time) >= 40) == (True, False, True)
    np.testing.assert_equal(
        (after.ticks, after.decisions, after.episodes), (before.ticks, before.decisions, before.episodes)
    )
    assert replay(out, drive.with_name("policy.onnx")).max_action_error < 1e-5
    with out.open("rb") as file:
        assert make_reader(file).get_summary().chunk_indexes


def test_several_logs_get_a_file_each_and_none_is_replaced(sources, tmp_path):
    both = [sources["bag"][0], sources["drive"][0]]
    assert [file.name for file in convert(both, tmp_path / "out.csv").files] == ["out-1.csv", "out-2.csv"]
    (tmp_path / "out-1.csv").unlink()
    with pytest.raises(InputError, match=r"out-2\.csv exists"):
        convert(both, tmp_path / "out.csv")
    with pytest.raises(InputError, match=r"out-2\.csv exists"):
        convert(tmp_path / "out-2.csv", tmp_path / "out-2.csv")
    with pytest.raises(InputError, match="must end in"):
        convert(both, tmp_path / "out.xlsx")
    assert [file.name for file in tmp_path.iterdir()] == ["out-2.csv"]
