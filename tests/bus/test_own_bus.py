"""A bus from outside the package: the example in docs/buses.md, installed as pip would."""

import os
import re
import threading
import tty
from pathlib import Path

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.bus import Setpoint, open_bus, protocol_of, survey
from robopg.clock import SystemClock
from robopg.errors import InputError
from tests.bus.rig import HOME, openarm

PAGE = (Path(__file__).parents[2] / "docs" / "buses.md").read_text()


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "text_bus.py").write_text(re.search(r"```python\n(# text_bus.py.*?)```", PAGE, re.DOTALL)[1])
    group, name, target = re.search(r'\[project.entry-points."(.*)"\]\n(\w+) = "(.*)"', PAGE).groups()
    (info := tmp_path / "text_bus-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: text-bus\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\nbroken = no_such_module:BUS\n")
    monkeypatch.syspath_prepend(tmp_path)


def controller(descriptor):
    """Its joints are wherever they were last told to be."""
    angles, on = [b"0"] * 7, b"0"
    with os.fdopen(descriptor, "r+b", buffering=0) as line:
        while (words := line.readline().split())[1] != b"off":
            if words[1] == b"go":
                angles, on = words[2:], b"1"
            line.write(b" ".join([words[0], on, *angles]) + b"\n")
        line.write(b" ".join([words[0], b"0", *angles]) + b"\n")
        line.readline()


def test_an_installed_bus_is_named_by_an_arm_file_and_works():
    far, near = os.openpty()
    tty.setraw(near)
    thread = threading.Thread(target=controller, args=[far], daemon=True)
    thread.start()
    arm = openarm(bus={"protocol": "text"}, gripper=False, joints={"joint4": {"motor": {"offset": 0.5}}})
    bus = open_bus(arm, os.ttyname(near), SystemClock())
    assert bus.connect().position.tolist() == [0, 0, 0, 0.5, 0, 0, 0]
    bus.enable(Setpoint(HOME, np.zeros(7), np.zeros(7)))
    assert bus.read().enabled.all()
    assert bus.read().position == pytest.approx(HOME, abs=1e-4)
    bus.disable()
    assert not bus.read().enabled.any()
    bus.close()
    os.write(near, b"\n")
    thread.join()
    os.close(near)
    with pytest.raises(InputError, match="no way to look for servos"):
        survey(arm, "unused", SystemClock())


@pytest.mark.parametrize(
    ("name", "words"), [("txt", "Did you mean 'text'"), ("text_bus:TEXT", "is not one of"), ("broken", "is broken")]
)
def test_an_arm_file_can_name_only_what_is_installed(name, words):
    with pytest.raises(InputError, match=words):
        open_bus(openarm(bus={"protocol": name}), "unused", SystemClock())


def test_a_built_in_protocol_may_be_written_in_capitals(tmp_path):
    (tmp_path / "arm.toml").write_text('extends = "so101"\nbus.protocol = "FEETECH"')
    assert protocol_of(load_arm(tmp_path / "arm.toml")) is protocol_of(load_arm("so101"))
