from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.bus.can.link import Frame
from robopg.bus.can.slcan import Slcan, encode_line

LINE, FRAME = b"t0118118A3C7FF7FF1E1C\r", Frame(0x11, bytes.fromhex("118A3C7FF7FF1E1C"))


def frames_in(*pieces):
    link = Slcan(SimpleNamespace(name="port", read=iter(pieces).__next__))
    return [frame for _ in pieces for frame in link.receive()]


def test_the_example_lines():
    assert encode_line(Frame(1, b"\xff" * 7 + b"\xfc")) == b"t0018FFFFFFFFFFFFFFFC\r"
    assert frames_in(LINE, b"b" + LINE[1:]) == [FRAME, FRAME._replace(fd=True)]


def test_acknowledgements_and_timestamps_are_skipped():
    assert frames_in(b"\r\az\r\a" + LINE[:-1] + b"EA5F\rz\r" + LINE) == [FRAME, FRAME]


def test_a_line_with_a_digit_lost_or_gained_is_no_frame():
    assert frames_in(LINE[:9] + LINE[10:], LINE[:9] + b"0" + LINE[9:], LINE[:12], LINE) == [FRAME]


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=200) | st.text("tbd018AF\r\a", max_size=60).map(str.encode), st.integers(0, 230))
def test_the_line_after_any_garbage_is_found_wherever_it_is_cut(garbage, cut):
    text = garbage + LINE
    assert frames_in(text[:cut], text[cut:])[-1] == FRAME
