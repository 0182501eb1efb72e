"""The one group read of each tick: whom it asks first and for what, and which request a reply answers.

A servo waits for the one before it, so a silent one is moved to the end, where it hides no other.

Replies carry no sequence number. So requests take one of two lengths, and change to the other once the present one has
been answered. A reply is matched to the oldest open request of its length: a loss can make a few replies look older
than they are, but a late one never looks fresh.
"""

from collections import deque
from itertools import cycle

from robopg.bus.registers.family import Family
from robopg.bus.registers.servo import ServoView

SILENT_AFTER = 2
"""Requests."""


class RollCall:
    def __init__(self, family: Family, servos: list[ServoView]) -> None:
        self._family, self._servos, self._rota = family, {servo.id: servo for servo in servos}, cycle(servos)
        self._order, self._extra, self._answered = list(self._servos), 0, False
        self._spans = [
            [(span.start - extra, len(span) + extra) for span in (family.brief, family.full)] for extra in (0, 1)
        ]
        self._by_length = {
            length: (address, extra, bool(full))
            for extra, spans in enumerate(self._spans)
            for full, (address, length) in enumerate(spans)
        }
        self._open: list[dict[int, deque[float]]] = [{id: deque(maxlen=4096) for id in self._order} for _ in (0, 1)]
        self.missed = dict.fromkeys(self._order, 0)
        """By id, the requests since it was last heard."""

    def request(self, now: float) -> bytes:
        missed = self.missed
        if silent := [id for id in self._order if missed[id] >= SILENT_AFTER]:
            self._order = [id for id in self._order if id not in silent] + silent[1:] + silent[:1]
        if self._answered:
            self._extra, self._answered = 1 - self._extra, False
            for times in self._open[self._extra].values():
                times.clear()
        for id, times in self._open[self._extra].items():
            times.append(now)
            missed[id] += 1
        doubtful = (servo for servo in self._servos.values() if servo.in_doubt and missed[servo.id] <= SILENT_AFTER)
        focus, spans = (next(doubtful, None) or next(self._rota)).id, self._spans[self._extra]
        return self._family.group_read({id: spans[id == focus] for id in self._order})

    def hear(self, id: int, error: int, data: bytes, now: float) -> None:
        if id in self._servos and len(data) in self._by_length:
            address, extra, full = self._by_length[len(data)]
            if times := self._open[extra][id]:
                self._answered |= extra == self._extra
                self.missed[id] = 0
                self._servos[id].hear(error, address, data, times.popleft(), now, full)
