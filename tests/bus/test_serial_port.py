import os
import select

import pytest

from robopg.arm import load_arm
from robopg.bus import BusError, open_bus
from robopg.bus.serial_port import SerialPort
from robopg.clock import SystemClock
from robopg.errors import InputError
from tests.bus.rig import OPENARM, openarm


@pytest.fixture
def pty():
    far, near = os.openpty()
    with os.fdopen(far, "r+b", buffering=0) as adapter, os.fdopen(near, "rb"):
        yield adapter, os.ttyname(near)


def test_bad_input_is_one_line(tmp_path):
    (tmp_path / "file").write_text("kept")
    for arm, name, cause in [
        (OPENARM, "missing", "no such port"),
        (OPENARM, "file", "not a serial port"),
        (load_arm("fr3").model_copy(update={"bus": None}), "file", r"no \[bus\]"),
        (openarm(bus={"protocol": "damaio"}), "file", "Did you mean 'damiao'"),
    ]:
        with pytest.raises(InputError, match=cause) as error:
            open_bus(arm, str(tmp_path / name), SystemClock())
        assert "\n" not in str(error.value)
    assert (tmp_path / "file").read_text() == "kept"


def test_a_port_has_one_user_and_starts_empty(pty):
    adapter, path = pty
    first = SerialPort(path, 921600)
    with pytest.raises(InputError, match="another program"):
        SerialPort(path, 921600)
    adapter.write(b"stale\r")
    first.close()
    second = SerialPort(path, 921600)
    assert second.read() == b""
    second.close()


def test_a_full_buffer_drops_whole_writes_and_does_not_block(pty):
    adapter, path = pty
    port, arrived = SerialPort(path, 921600), b""
    for number in range(5000):
        port.write(b"%0153d\r" % number)
    while not arrived.endswith(b"end\r"):
        while select.select([adapter], [], [], 0.05)[0]:
            arrived += adapter.read(1 << 16)
        port.write(b"end\r")
    port.close()
    lines = [line for line in arrived.split(b"\r")[:-1] if line != b"end"]
    assert 0 < len(lines) < 5000
    assert {len(line) for line in lines} == {153}


def test_an_unplugged_port_says_so(pty):
    adapter, path = pty
    port = SerialPort(path, 921600)
    adapter.close()
    for use in (port.read, lambda: port.write(b"O\r")):
        with pytest.raises(BusError, match="is gone"):
            use()
    port.close()
