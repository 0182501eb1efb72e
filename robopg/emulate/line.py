"""The cable, with whatever is wrong with it."""

import random
import re

from robopg.emulate.faults import Fault

_USUAL_SHARE = 0.01
_MOST_GARBAGE = 24


class Line:
    def __init__(self, boundary: re.Pattern[bytes], seed: int) -> None:
        self.faults: list[Fault] = []
        """Those that are on."""
        self._boundary, self._random = boundary, random.Random(f"line {seed}")

    @property
    def unplugged(self) -> bool:
        return any(fault.kind == "unplugged" for fault in self.faults)

    def carry(self, data: bytes, way: str) -> bytes:
        """What arrives of these "commands" or "replies"."""
        for fault in self.faults:
            if fault.kind == "unplugged":
                return b""
            if data and fault.way in (way, "both"):
                data = b"".join(self._strike(frame, fault) for frame in self._boundary.split(data) if frame)
        return data

    def _strike(self, frame: bytes, fault: Fault) -> bytes:
        chance = self._random
        if chance.random() >= (_USUAL_SHARE if fault.size is None else fault.size):
            return frame
        place = chance.randrange(len(frame))
        match fault.kind:
            case "cut":
                return frame[:place]
            case "damaged":
                return frame[:place] + bytes([frame[place] ^ 1 << chance.randrange(8)]) + frame[place + 1 :]
            case "garbage":
                return frame + chance.randbytes(chance.randint(1, _MOST_GARBAGE))
        return b""
