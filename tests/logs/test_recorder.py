import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory

from robopg.errors import InputError
from robopg.logs import Episode, Event, log_files, read_log
from robopg.logs.recorder import BACKLOG
from tests.logs.recording import ARM, contract, recorder, state_at, tick_values


def child(folder, code):
    preamble = "import resource, sys, time\nfrom tests.logs.recording import *\nfolder = sys.argv[1]\n"
    root = Path(__file__).parents[2]
    return subprocess.Popen(
        [sys.executable, "-c", preamble + code, folder], cwd=root, stdout=subprocess.PIPE, text=True
    )


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


def test_everything_comes_back_exactly(tmp_path):
    state, action = state_at(np.arange(7) / 7), np.linspace(-1, 1, 7, dtype=np.float32)[None]
    with recorder(tmp_path / "new" / "folder") as recording:
        for number in range(30):
            recording.tick(number / 3, **tick_values(number))
        recording.decision(1 / 3, sequence=4, episode=0, state=state, action=action, latency=0.0)
        recording.decision(2 / 3, sequence=5, episode=1, state=state, action=None, latency=None)
        recording.episode(0, start=0.1, end=3.1, goal=np.array([0.1, 0.2, 0.3]), distance=0.004, outcome="reached")
        recording.event(3.2, "fault", "Gelenk ü on /dev/\udcff")
    log = read_log(recording.path)

    assert (recording.problem, log.cut_short) == (None, False)
    assert (log.arm, log.contract, log.digest) == (ARM, contract(), "ab" * 32)
    assert log.ticks.time.tolist() == [number / 3 for number in range(30)]
    for name in tick_values(0):
        written = [tick_values(number)[name] for number in range(30)]
        assert np.array_equal(getattr(log.ticks, name), np.hstack(written) if name == "command" else written), name
    decisions = log.decisions
    assert decisions.time.tolist() == [1 / 3, 2 / 3]
    assert (decisions.sequence.tolist(), decisions.episode.tolist()) == ([4, 5], [0, 1])
    assert decisions.answered.tolist() == [True, False]
    np.testing.assert_equal(decisions.latency, [0.0, np.nan])
    np.testing.assert_equal(decisions.action, [action[0], np.full(7, np.nan)])
    for row in 0, 1:
        for found, given in zip(
            (*decisions.state[:3], *decisions.state.command, *decisions.state.inputs["goal"]),
            (*state[:3], *state.command, *state.inputs["goal"]),
            strict=True,
        ):
            assert np.array_equal(found[row], given[0])
    assert log.episodes == (Episode(0, 0.1, 3.1, (0.1, 0.2, 0.3), 0.004, "reached"),)
    assert log.events == (Event(3.2, "fault", "Gelenk ü on /dev/\\udcff"),)


def test_mcaps_own_reader_decodes_it_by_its_index_and_its_schemas(tmp_path):
    before = time.time_ns()
    with recorder(tmp_path) as recording:
        now = time.monotonic()
        recording.tick(now, **tick_values(0))
        recording.decision(now + 2, sequence=0, episode=0, state=state_at(np.ones(7)), action=None, latency=None)
    after = time.time_ns()
    with recording.path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_summary().chunk_indexes
        setup, tick, decision = reader.iter_decoded_messages()

    assert (tick.channel.topic, tick.schema.name) == ("/robopg/tick", "robopg.v1.LogTick")
    assert tick.decoded_message.command.velocity == tick_values(0)["command"].velocity[0].tolist()
    assert decision.decoded_message.state.inputs[0].name == "goal"
    assert decision.decoded_message.digest == "ab" * 32
    assert before <= setup.message.log_time <= after
    assert decision.message.log_time - tick.message.log_time == pytest.approx(2e9, abs=2)


def test_each_recorder_gets_its_own_file_and_they_list_oldest_first(tmp_path):
    paths = []
    for _ in range(3):
        with recorder(tmp_path) as recording:
            paths.append(recording.path)
    assert log_files(tmp_path) == paths


def test_an_exception_still_finishes_the_file(tmp_path):
    def interrupted():
        with recorder(tmp_path) as recording:
            recording.tick(0.0, **tick_values(0))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    log = read_log(*log_files(tmp_path))
    assert (len(log.ticks.time), log.cut_short) == (1, False)


def test_a_folder_that_cannot_be_made_is_refused_at_once(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match=r"Cannot write a log in .*Not a directory"):
        recorder(tmp_path / "file" / "logs")


def test_a_killed_process_leaves_what_the_timer_flushed(tmp_path):
    code = "log = recorder(folder)\nfor n in range(20): log.tick(n, **tick_values(n))\nprint(log.path, flush=True)\n"
    with child(tmp_path, code + "time.sleep(120)") as process:
        try:
            path = process.stdout.readline().strip()
            wait_until(lambda: len(read_log(path).ticks.time) == 20)
        finally:
            process.kill()
    log = read_log(path)
    assert process.returncode == -signal.SIGKILL
    assert (log.ticks.time.tolist(), log.cut_short) == (list(range(20)), True)


def test_a_full_disk_is_refused_at_the_start_and_reported_later(tmp_path):
    code = """
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 200_000))
try:
    recorder(folder)
except ValueError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
with recorder(folder) as log:
    for n in range(2000):
        log.tick(n, **tick_values(n))
print(log.problem)
"""
    with child(tmp_path, code) as process:
        refusal, problem = process.stdout.read().splitlines()
    (path,) = log_files(tmp_path)
    assert refusal == f"Cannot write a log in {tmp_path}: File too large."
    assert problem == f"Cannot write {path}: File too large."
    log = read_log(path)
    assert log.cut_short
    assert 0 < len(log.ticks.time) < 2000
    assert log.ticks.time.tolist() == list(range(len(log.ticks.time)))


def test_a_stuck_disk_blocks_no_call_and_the_backlog_is_bounded(tmp_path, monkeypatch):
    stuck, freed, values = threading.Event(), threading.Event(), tick_values(0)
    with recorder(tmp_path) as recording:
        monkeypatch.setattr(os, "fsync", lambda _: (stuck.set(), freed.wait(60)))
        recording.episode(0, start=0, end=1, goal=np.zeros(3), distance=0, outcome="reached")
        wait_until(stuck.is_set)
        for number in range(BACKLOG):
            recording.tick(number, **values)
        assert recording.problem is None
        recording.tick(BACKLOG, **values)
        assert "has a gap" in recording.problem
        freed.set()
    log = read_log(recording.path)
    assert log.ticks.time.tolist() == list(range(BACKLOG))
    assert [(event.state, event.text) for event in log.events] == [("recorder", recording.problem)]
