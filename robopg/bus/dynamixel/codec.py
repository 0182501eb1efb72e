"""Protocol 2.0: `FF FF FD 00`, id, length, instruction, parameters, CRC-16."""

from robopg.bus.registers.packets import Codec, Packet

REBOOT, STATUS, BULK_READ, BULK_WRITE = 0x08, 0x55, 0x92, 0x93

ALERT = 0x80
"""In an error byte, beside one of the numbers below: there is a hardware error."""
BAD_INSTRUCTION, OUT_OF_RANGE, TOO_SHORT, OVER_LIMIT, NO_ACCESS = 2, 4, 5, 6, 7
REFUSALS = {
    1: "a failed instruction",
    BAD_INSTRUCTION: "an unknown instruction",
    3: "a damaged packet",
    OUT_OF_RANGE: "a value out of range",
    TOO_SHORT: "a value that is too short",
    OVER_LIMIT: "a value over its limit",
    NO_ACCESS: "a refused address",
}

_PLAIN, _STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"


def _remainder(byte: int) -> int:
    value = byte << 8
    for _ in range(8):
        value = value << 1 ^ (0x18005 if value & 0x8000 else 0)
    return value


_REMAINDERS = [_remainder(byte) for byte in range(256)]


def crc(data: bytes) -> int:
    value, remainders = 0, _REMAINDERS
    for byte in data:
        value = (value & 0xFF) << 8 ^ remainders[value >> 8 ^ byte]
    return value


class DynamixelCodec(Codec):
    header, width, longest = _PLAIN + b"\x00", 2, 1024

    def encode(self, id: int, code: int, data: bytes = b"") -> bytes:
        body = (code.to_bytes() + data).replace(_PLAIN, _STUFFED)
        frame = self.header + id.to_bytes() + (len(body) + 2).to_bytes(2, "little") + body
        return frame + crc(frame).to_bytes(2, "little")

    def decode(self, frame: bytes) -> Packet | None:
        if len(frame) < 10 or crc(frame[:-2]) != frame[-2] | frame[-1] << 8:
            return None
        body = frame[7:-2].replace(_STUFFED, _PLAIN)
        return Packet(frame[4], body[0], body[1:])

    def encode_reply(self, id: int, error: int, data: bytes) -> bytes:
        return self.encode(id, STATUS, error.to_bytes() + data)

    def reply(self, packet: Packet) -> tuple[int, bytes] | None:
        return (packet.data[0], packet.data[1:]) if packet.code == STATUS and packet.data else None
