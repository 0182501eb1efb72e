import re
import zlib
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.bus.native import codec
from robopg.bus.native.codec import Description, Kind, State
from robopg.bus.native.framing import Deframer, Frame, encode, longest_line
from robopg.emulate.native.controller import Controller, Drive

PAGE = Path(__file__).parents[3] / "docs" / "buses" / "native.md"
BODIES = st.lists(st.sampled_from([b"\0", b"\xff", b"\1" * 243, b"\2" * 254]) | st.binary(), max_size=5).map(b"".join)


class OneJoint:
    """The device of the worked example."""

    def __init__(self):
        self.on, self.drives = False, []

    def describe(self, axis):
        return Description(1, 1, 0, 1_000_000, 0, b"elbow")

    def sense(self, axis):
        return State(500_000, 0, 0, 305, 2400, self.on * 0x80)

    def switch(self, axis, on):
        self.on = on

    def drive(self, axis, drive):
        self.drives.append(drive)


def examples(arrow):
    return [bytes.fromhex(line) for line in re.findall(rf"^{arrow} (.*)$", PAGE.read_text(), re.MULTILINE)]


def test_the_worked_example_is_what_both_sides_say():
    requests = [
        Frame(Kind.DESCRIBE, 7),
        Frame(Kind.TUNE, 1025, codec.TUNING.pack([5000, 20_000], [(60_000, 2000, 27_000, 1_500_000, 30_000, 5000)])),
        Frame(Kind.ENABLE, 1026, codec.COMMAND.pack([65535], [(500_000, 0, 0, 1500, 1500, 600)])),
        Frame(Kind.COMMAND, 1027, codec.COMMAND.pack([65535], [(499_975, -5000, -5000, 1400, 1500, 600)])),
        Frame(Kind.POLL, 1028),
        Frame(Kind.DISABLE, 1029),
    ]
    assert examples("→") == [encode(request) for request in requests]
    board, replies = OneJoint(), []
    controller = Controller(board, 1)
    for now, request in zip([0, 5000, 10_000, 15_000, 40_000, 45_000], examples("→"), strict=True):
        replies.append(controller.receive(request, now))
        controller.advance(now + 20_000 * (now == 15_000))
    assert examples("←") == replies
    assert board.drives[1] == Drive(499_975, -5000, 60_000, 2000, 1400, 27_000)


def test_a_frame_is_plain_cobs_of_its_data_and_the_standard_crc():
    assert zlib.crc32(b"123456789") == 0xCBF43926
    crc = zlib.crc32(bytes([1, 5, 4, 4, 0, 0])).to_bytes(4, "little")
    assert 0 not in crc
    assert encode(Frame(5, 0x404)) == bytes([0, 5, 1, 5, 4, 4, 1, 5]) + crc + b"\0"


@settings(derandomize=True, deadline=None)
@given(BODIES, st.binary(max_size=3000), st.integers(1, 300))
def test_any_frame_is_found_after_any_noise_however_it_is_cut(body, noise, size):
    frame, deframer = Frame(4, 0x01010101, body), Deframer()
    line = noise + encode(frame)
    assert len(encode(frame)) <= longest_line(len(body))
    assert [found for at in range(0, len(line), size) for found in deframer.feed(line[at : at + size])] == [frame]


def test_no_flipped_bit_gets_through():
    line = examples("→")[3]
    body = Deframer().feed(line)[0].body
    for bit in range(8 * len(line)):
        damaged = (int.from_bytes(line) ^ 1 << bit).to_bytes(len(line))
        assert Deframer().feed(damaged + line) == [Frame(Kind.COMMAND, 1027, body)]
