import os
import select
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from robopg.bus import open_bus
from robopg.bus.serial_port import SerialPort
from robopg.clock import SystemClock
from robopg.emulate import Mismatch, Verdict, emulate, judge, read_record
from robopg.emulate.core import Emulator
from robopg.emulate.judge import Judge
from robopg.emulate.record import Recorder
from robopg.emulate.terminal import linked_terminal
from robopg.errors import InputError
from tests.bus.rig import HOME, OPENARM, Rig, holding


def test_an_arm_holds_from_one_host_to_the_next_and_the_record_tells_it(running, tmp_path):
    start = time.monotonic()
    with running("openarm", record=tmp_path / "record.npz", pose=HOME) as (link, verdict):
        bus = open_bus(OPENARM, link, SystemClock())
        bus.enable(holding(bus.connect().position))
        bus.close()
        bus = open_bus(OPENARM, link, SystemClock())
        reading = bus.connect()
        assert reading.enabled.all()
        assert reading.position == pytest.approx(HOME, abs=0.01)
        bus.disable()
        bus.close()
    assert not os.path.lexists(link)
    record = read_record(tmp_path / "record.npz")
    assert start < record.time[0] < record.received["time"][0] < record.time[-1] < time.monotonic()
    assert verdict.result() == judge(record, OPENARM)
    assert any("drop" in line for line in verdict.result().violations)


def test_commands_that_piled_up_during_a_stall_arrive_as_they_were_sent():
    recorder = Recorder(7)
    emulator = Emulator(OPENARM, Mismatch(), 0, None, 0.0, [recorder])
    emulator.device.receive(b"O\rt0018FFFFFFFFFFFFFFFC\r", 0.0)
    emulator.catch_up(0.5, b"t00187FFF7FF0000007FF\r" * 100)
    emulator.advance(0.51)
    assert np.diff(recorder.record().setpoints(0)["time"]) == pytest.approx([0.005] * 99, abs=0.0011)


def test_an_unplugged_port_vanishes_and_comes_back_with_the_arm_as_it_was(running):
    with running("openarm", faults=["unplugged,at=1,duration=0.3", "hot,joint=joint2,size=50"]) as (link, _):
        first = os.open(link, os.O_RDWR | os.O_NOCTTY)
        hangup = select.poll()
        hangup.register(first, select.POLLHUP)
        assert hangup.poll(30_000)
        os.close(first)
        deadline = time.monotonic() + 30
        while not os.path.lexists(link) or time.monotonic() < deadline - 29.6:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        bus = open_bus(OPENARM, link, SystemClock())
        assert bus.connect().temperature.tolist() == [30, 50, 30, 30, 30, 30, 30]
        bus.close()


def test_the_terminal_tells_the_speed_that_its_host_has_set(tmp_path):
    with linked_terminal(tmp_path / "arm") as terminal:
        assert terminal.baud(115200) == 115200
        port = SerialPort(str(tmp_path / "arm"), 57600)
        assert terminal.baud(115200) == 57600
        port.set_baud(1_000_000)
        assert terminal.baud(115200) == 1_000_000
        port.close()


def test_ctrl_c_ends_it_cleanly(tmp_path):
    script = (
        "import signal; from pathlib import Path; from robopg.emulate import emulate;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "print(emulate('openarm', Path('arm'), record=Path('r.npz'), ready=lambda: print(flush=True)))"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().strip() == repr(Verdict([], False))
    assert [path.name for path in tmp_path.iterdir()] == ["r.npz"]
    assert read_record(tmp_path / "r.npz").position.shape[1] == 7


def test_only_a_dead_link_of_an_emulator_is_replaced(running, tmp_path):
    link = tmp_path / "arm"
    with running("openarm"):
        terminals = link.readlink().parent
        with pytest.raises(InputError, match="exists"):
            emulate("openarm", link)
        assert link.exists()
    link.symlink_to(terminals / "999999")
    with running("openarm"):
        assert link.exists()
    link.symlink_to(tmp_path / "elsewhere")
    (tmp_path / "file").write_text("kept")
    for taken in (link, tmp_path / "file"):
        with pytest.raises(InputError, match="exists"):
            emulate("openarm", taken)
    assert link.readlink() == tmp_path / "elsewhere"
    assert (tmp_path / "file").read_text() == "kept"


def test_a_record_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    (tmp_path / "file").write_text("kept")
    for record, cause in [("file", "exists"), ("file/record.npz", "Cannot write")]:
        with pytest.raises(InputError, match=cause):
            emulate("openarm", tmp_path / "arm", record=tmp_path / record)
    assert (tmp_path / "file").read_text() == "kept"


def test_a_file_that_is_no_record_is_refused(tmp_path):
    Rig().start().world.record().write(tmp_path / "whole.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "whole.npz").read_bytes()[:-100])
    np.savez(tmp_path / "other.npz", x=[1])
    np.savez(tmp_path / "pickled.npz", time=np.array([Path()]))
    for name in ("cut.npz", "other.npz", "pickled.npz"):
        with pytest.raises(InputError, match="not an emulator's record"):
            read_record(tmp_path / name)


def test_judging_takes_no_more_memory_as_a_run_goes_on():
    rig = Rig(pose=HOME).start()
    rig.ages(250)
    record, witness, sizes = rig.world.record(), Judge(OPENARM), []
    tracemalloc.start()
    for _ in range(3):
        record.replay(witness)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 8 * len(record.received)
