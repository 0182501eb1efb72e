import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Feedback, Register, Scale

DM8009, DM4340, DM4310 = Scale(12.5, 45, 54), Scale(12.5, 10, 28), Scale(12.5, 30, 10)


@pytest.mark.parametrize(
    ("scale", "values", "packet"),
    [
        (DM4310, (0, 0, 0, 0, 0), "7F FF 7F F0 00 00 07 FF"),
        (DM8009, (1, 0, 70, 2.75, 0), "8A 3C 7F F2 3D 8C C7 FF"),
        (DM4340, (-0.5, 1, 60, 2, 5), "7A E0 8C C1 EB 66 69 6D"),
        (DM4310, (0.25, -2, 10, 0.5, -1), "82 8E 77 70 51 19 97 32"),
    ],
)
def test_commands_are_the_bytes_that_the_vendors_code_gives(scale, values, packet):
    assert codec.encode_command(scale, *values) == bytes.fromhex(packet)
    steps = 25 / 65535, 2 * scale.velocity / 4095, 500 / 4095, 5 / 4095, 2 * scale.torque / 4095
    for sent, decoded, step in zip(values, codec.decode_command(scale, bytes.fromhex(packet)), steps, strict=True):
        assert -1e-12 <= sent - decoded < step


def test_the_example_feedback():
    packet = bytes.fromhex("11 8A 3C 7F F7 FF 1E 1C")
    assert codec.decode_feedback(DM8009, packet) == pytest.approx((1, 1, 0.99966, -0.01099, -0.01319), abs=1e-5)
    assert codec.encode_feedback(DM8009, Feedback(1, 1, 1.0, 0.0, 0.0), 30, 28) == packet


def test_the_example_register_packets():
    assert codec.encode_register(1, codec.READ, Register.PMAX) == bytes.fromhex("01 00 33 15 00 00 00 00")
    assert codec.encode_register(1, codec.WRITE, Register.TIMEOUT, 2000) == bytes.fromhex("01 00 55 09 D0 07 00 00")
    assert codec.encode_register(1, codec.POLL) == bytes.fromhex("01 00 CC 00 00 00 00 00")
    assert codec.register_value(bytes.fromhex("01 00 33 15 00 00 48 41")) == 12.5


@settings(derandomize=True, deadline=None)
@given(st.tuples(*[st.floats(-1e300, 1e300)] * 5))
@example((12.5, 30, 500, 5, 9.987))
@example((12.5, 30, 500, 5, 9.997))
def test_no_command_is_a_special_frame(values):
    assert codec.encode_command(DM4310, *values)[:7] != b"\xff" * 7


def test_too_much_torque_is_clipped_and_does_not_wrap():
    assert codec.decode_command(DM4310, codec.encode_command(DM4310, 0, 0, 0, 6, 10.5))[3:] == (5, 10)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("field", range(5))
def test_values_that_are_not_finite_are_refused(bad, field):
    with pytest.raises(ValueError, match="not finite"):
        codec.encode_command(DM4310, *(bad if index == field else 1.0 for index in range(5)))
