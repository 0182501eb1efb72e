"""Every byte that `check` and `calibrate` send, read by the makers' instruction codes."""

import re
from pathlib import Path

import pytest

from robopg.bringup import calibrate, check
from tests.bringup.person import Person

ARMS = Path(__file__).parents[1] / "arms"


def sent(name, folder):
    arm = ARMS / f"{name}.toml"
    person, writes = Person(arm), []
    port, write = person.world.port, person.world.port.write
    port.write = lambda data: (writes.append(data), write(data))
    assert check(arm, port, clock=port).ok
    calibrate(arm, port, folder / "my.toml", ask=person, clock=port)
    return b"".join(writes)


@pytest.mark.parametrize(
    ("name", "instruction", "reads"),
    [
        ("dynamixel", rb"\xff\xff\xfd\x00...(.)", {b"\x01", b"\x02", b"\x82", b"\x92"}),
        ("feetech", rb"\xff\xff[^\xff].(.)", {b"\x01", b"\x02", b"\x82"}),
    ],
)
def test_servos_are_only_read(name, instruction, reads, tmp_path):
    used = set(re.findall(instruction, sent(name, tmp_path), re.DOTALL))
    assert b"\x02" in used
    assert used <= reads


def test_damiao_motors_are_only_read_but_for_their_timeout_in_ram(tmp_path):
    frames = re.findall(rb"[tbd]([0-9A-F]{3})8[0-9A-F]{4}([0-9A-F]{4})", sent("damiao", tmp_path))
    assert {id for id, _ in frames} == {b"7FF"}
    assert {request for _, request in frames if not request.startswith(b"33")} == {b"CC00", b"5509"}
