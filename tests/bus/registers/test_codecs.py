"""The example packets are those of the makers' manuals, or were made by their SDKs."""

from importlib.resources import files

import pytest
from dynamixel_sdk import PacketHandler
from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.bus.dynamixel import table as dynamixel_items
from robopg.bus.dynamixel.codec import DynamixelCodec, crc
from robopg.bus.feetech.codec import FeetechCodec
from robopg.bus.feetech.family import Feetech
from robopg.bus.registers.packets import BROADCAST, PING, SYNC_READ, WRITE, Packet, Parser
from robopg.bus.registers.table import Item

D, F, hexa = DynamixelCodec(), FeetechCodec(), bytes.fromhex
GOAL = dynamixel_items.TABLE.goal
quick = settings(derandomize=True, deadline=None, max_examples=100)
awkward = st.lists(st.sampled_from([b"\xff", b"\xfd", b"\0", b"\xff\xff\xfd", b"\x55"]) | st.binary(max_size=3))
payloads = awkward.map(lambda pieces: b"".join(pieces)[:200])


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (D.encode(1, PING), "01 03 00 01 19 4E"),
        (D.encode_reply(1, 0, hexa("06 04 26")), "01 07 00 55 00 06 04 26 65 5D"),
        (D.read(1, 132, 4), "01 07 00 02 84 00 04 00 1D 15"),
        (D.encode_reply(1, 0, GOAL.encode(166)), "01 08 00 55 00 A6 00 00 00 8C C0"),
        (D.encode(1, WRITE, b"\x74\0" + GOAL.encode(512)), "01 09 00 03 74 00 00 02 00 00 CA 89"),
        (D.encode_reply(1, 0, b""), "01 04 00 55 00 A1 0C"),
        (D.encode(BROADCAST, SYNC_READ, D.span(132, 4) + b"\1\2"), "FE 09 00 82 84 00 04 00 01 02 CE FA"),
        (D.encode_reply(2, 0, GOAL.encode(2079)), "02 08 00 55 00 1F 08 00 00 BA BE"),
        (
            D.sync_write(116, {1: GOAL.encode(150), 2: GOAL.encode(170)}),
            "FE 11 00 83 74 00 04 00 01 96 00 00 00 02 AA 00 00 00 82 87",
        ),
        (D.encode(1, WRITE, hexa("40 00 01")), "01 06 00 03 40 00 01 DB 66"),
        (D.encode(1, WRITE, hexa("62 00 05")), "01 06 00 03 62 00 05 68 E4"),
        (D.encode_reply(1, 4, b""), "01 04 00 55 04 BA 8C"),
        (D.encode_reply(1, 0x80, b""), "01 04 00 55 80 A2 8F"),
        (D.encode(1, WRITE, b"\x74\0" + GOAL.encode(-131073)), "01 0A 00 03 74 00 FF FF FD FD FF 23 E5"),
        (
            D.encode_reply(1, 0, b"\xff\xff" + GOAL.encode(-3) + GOAL.encode(2048)),
            "01 0F 00 55 00 FF FF FD FD FF FF FF 00 08 00 00 49 F0",
        ),
    ],
)
def test_dynamixel_examples(made, expected):
    assert made == hexa("FF FF FD 00" + expected)
    assert [D.encode(*packet) for packet in Parser(D).feed(made)] == [made]


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (F.encode(1, PING), "01 02 01 FB"),
        (F.encode_reply(1, 0, b""), "01 02 00 FC"),
        (F.read(1, 56, 2), "01 04 02 38 02 BE"),
        (F.encode_reply(1, 0, Feetech.table.position.encode(1304)), "01 04 00 18 05 DD"),
        (F.encode(1, WRITE, hexa("2A 00 08 00 00 E8 03")), "01 09 03 2A 00 08 00 00 E8 03 D5"),
        (Feetech().group_read({1: (56, 8), 2: (56, 8)}), "FE 06 82 38 08 01 02 36"),
        (F.encode_reply(1, 0, hexa("00 08 00 00 00 00 79 1E")), "01 0A 00 00 08 00 00 00 00 79 1E 55"),
        (F.encode_reply(2, 0, hexa("FF 07 00 00 00 00 77 23")), "02 0A 00 FF 07 00 00 00 00 77 23 53"),
        (F.sync_write(42, {1: hexa("00 08"), 2: hexa("00 04")}), "FE 0A 83 2A 02 01 00 08 02 00 04 39"),
        (F.encode(1, WRITE, b"\x28\1"), "01 04 03 28 01 CE"),
    ],
)
def test_feetech_examples(made, expected):
    assert made == hexa("FF FF" + expected)
    assert [F.encode(*packet) for packet in Parser(F).feed(made)] == [made]


@pytest.mark.parametrize(("bit", "expected"), [(15, "64 80"), (10, "64 04"), (11, "64 08")])
def test_feetech_signs_are_a_bit_beside_the_magnitude(bit, expected):
    item = Item(0, 2, sign_bit=bit)
    assert item.encode(-100) == hexa(expected)
    assert item.get(bytearray(hexa(expected))) == -100


@pytest.mark.parametrize("name", dynamixel_items.MODELS)
def test_every_dynamixel_model_has_our_number_and_addresses_in_the_makers_tables(name):
    folder, file = files("dynamixel_easy_sdk") / "control_table", name.lower().replace("-", "_") + ".model"
    listed = [line.split() for line in (folder / "dynamixel.model").read_text().splitlines()]
    assert [str(dynamixel_items.MODELS[name].number), file] in listed
    rows = {line.strip() for line in (folder / file).read_text().splitlines()}
    table = dynamixel_items.TABLE
    for item, meaning in {
        table.mode: "Operating Mode",
        table.homing_offset: "Homing Offset",
        table.max_duty: "PWM Limit",
        table.min_position: "Min Position Limit",
        table.max_position: "Max Position Limit",
        table.torque_on: "Torque Enable",
        table.errors: "Hardware Error Status",
        table.p_gain: "Position P Gain",
        table.i_gain: "Position I Gain",
        table.cap: "Goal PWM",
        table.goal: "Goal Position",
        table.duty: "Present PWM",
        table.speed: "Present Velocity",
        table.position: "Present Position",
        table.voltage: "Present Input Voltage",
        table.temperature: "Present Temperature",
        dynamixel_items.WATCHDOG: "Bus Watchdog",
        dynamixel_items.DRIVE_MODE: "Drive Mode",
    }.items():
        assert f"{item.address}\t{item.size}\t{meaning}" in rows


@quick
@given(st.binary(max_size=60))
def test_the_crc_is_the_sdks(data):
    assert crc(data) == PacketHandler(2.0).updateCRC(0, list(data), len(data))


@pytest.mark.parametrize("codec", [D, F])
@quick
@given(st.integers(0, BROADCAST), st.integers(0, 0x93), payloads)
def test_a_packet_comes_back_as_it_went(codec, id, code, data):
    assert Parser(codec).feed(codec.encode(id, code, data)) == [Packet(id, code, data)]


@quick
@given(payloads)
def test_no_dynamixel_packet_holds_a_header(data):
    assert D.header not in D.encode(1, WRITE, data)[1:-2]


@pytest.mark.parametrize("codec", [D, F])
@quick
@given(payloads, st.integers(0, 40), st.integers(1, 9))
def test_a_whole_packet_is_found_at_once_behind_noise_and_a_cut_one_in_any_pieces(codec, noise, cut, piece):
    good = Packet(3, 0x55, bytes(range(12)))
    stream = noise + codec.encode(2, WRITE, bytes(90))[:cut] + codec.encode(*good)
    parser = Parser(codec)
    found = [packet for at in range(0, len(stream), piece) for packet in parser.feed(stream[at : at + piece])]
    assert found[-1] == good
    assert parser.feed(codec.encode(*good)) == [good]


@pytest.mark.parametrize("codec", [D, F])
def test_no_flipped_bit_passes(codec):
    frame = codec.encode_reply(5, 0, bytes(range(30, 50)))
    for bit in range(8 * len(frame)):
        assert Parser(codec).feed((int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame))) == []
