"""Numbered requests, and the replies that belong to them."""

from collections.abc import Callable

from robopg.bus.interface import BusError, Port
from robopg.bus.native import codec
from robopg.bus.native.codec import Description, Kind
from robopg.bus.native.framing import VERSION, Deframer, Frame, encode, follows
from robopg.bus.retry import retry
from robopg.clock import Clock

_MEMORY = 1024
"""How many requests may be awaiting their replies."""

Asking = Callable[[Clock, Callable[[], None], Callable[[], bool]], bool]


class Link:
    def __init__(self, port: Port, clock: Clock) -> None:
        self._port, self._clock, self._deframer = port, clock, Deframer()
        self._sequence = self._answered = 0
        self._sent = [0.0] * _MEMORY

    def describe(self, ask: Asking = retry) -> list[Description]:
        """The controller's axes; none if it does not answer. Our numbering then goes on from the last that it took."""
        # The time makes a number that no earlier host's reply has.
        request = Frame(Kind.DESCRIBE, round(self._clock.now() * codec.MICRO) % 2**32)
        replies: list[Frame] = []

        def answered() -> bool:
            frames = self._deframer.feed(self._port.read())
            replies.extend(frame for frame in frames if frame[:2] == (Kind.DESCRIPTION, request.sequence))
            return bool(replies)

        if not ask(self._clock, lambda: self._port.write(encode(request)), answered):
            return []
        _, _, body, version = replies[0]
        where = f"The controller on {self._port.name}"
        if version != VERSION:
            raise BusError(f"{where} speaks version {version} of the native protocol; this robopg speaks {VERSION}.")
        if not codec.DESCRIPTION.holds_whole_rows(body):
            raise BusError(f"{where} describes itself in {len(body)} bytes, which is not a whole number of axes.")
        (last,), rows = codec.DESCRIPTION.unpack(body)
        # The leap makes whatever an earlier host still has on the line too old to be obeyed.
        self._sequence = self._answered = (last + _MEMORY) % 2**32
        return [Description(*row) for row in rows]

    def send(self, kind: Kind, body: bytes = b"") -> None:
        self._sequence = (self._sequence + 1) % 2**32
        self._sent[self._sequence % _MEMORY] = self._clock.now()
        self._port.write(encode(Frame(kind, self._sequence, body)))

    def receive(self) -> list[tuple[Frame, float]]:
        """Each new reply, with the time of its request. Repeated and overtaken ones are dropped."""
        replies = []
        for frame in self._deframer.feed(self._port.read()):
            ours = frame.kind in (Kind.TUNING, Kind.STATE) and (self._sequence - frame.sequence) % 2**32 < _MEMORY
            if ours and frame.version == VERSION and follows(frame.sequence, self._answered):
                self._answered = frame.sequence
                replies.append((frame, self._sent[frame.sequence % _MEMORY]))
        return replies

    def exchange(self, kind: Kind, body: bytes, wanted: Callable[[Frame, float], bool]) -> Frame | None:
        """Repeat a request until a reply to it is `wanted`."""
        before = self._sequence
        replies: list[Frame] = []

        def answered() -> bool:
            new = [(frame, stamp) for frame, stamp in self.receive() if follows(frame.sequence, before)]
            replies.extend(frame for frame, stamp in new if wanted(frame, stamp))
            return bool(replies)

        return replies[-1] if retry(self._clock, lambda: self.send(kind, body), answered) else None
