"""`FF FF`, id, length, instruction or error byte, parameters, checksum."""

from robopg.bus.registers.packets import BROADCAST, Codec, Packet


class FeetechCodec(Codec):
    header, width, longest = b"\xff\xff", 1, 255

    def encode(self, id: int, code: int, data: bytes = b"") -> bytes:
        body = bytes([id, len(data) + 2, code]) + data
        return self.header + body + (~sum(body) & 0xFF).to_bytes()

    def decode(self, frame: bytes) -> Packet | None:
        if len(frame) < 6 or frame[2] > BROADCAST or sum(frame[2:]) & 0xFF != 0xFF:
            return None
        return Packet(frame[2], frame[4], frame[5:-1])

    def encode_reply(self, id: int, error: int, data: bytes) -> bytes:
        return self.encode(id, error, data)

    def reply(self, packet: Packet) -> tuple[int, bytes] | None:
        """The echo of a read passes for a reply with two bytes of data. The host never reads just two."""
        return None if packet.id == BROADCAST else (packet.code, packet.data)
