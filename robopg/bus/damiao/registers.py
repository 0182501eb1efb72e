"""Asking several motors for one register. With no checksum, a value counts once it has come twice."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from robopg.bus.can.link import CanLink, Frame
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Register


class Answer(NamedTuple):
    value: float
    fd: bool


class Question:
    """A read, or a write of 0."""

    def __init__(self, link: CanLink, ids: Iterable[int], register: Register, operation: int = codec.READ) -> None:
        self._link, self._seen = link, Counter[tuple[bytes, bool]]()
        self._requests = {id: codec.encode_register(id, operation, register) for id in ids}
        self.answers: dict[int, Answer] = {}

    @property
    def open(self) -> list[int]:
        return [id for id in self._requests if id not in self.answers]

    def ask(self) -> None:
        # Always classic frames: FD motors obey them too, while an FD frame would jam a classic bus.
        self._link.send(2 * [Frame(codec.REQUEST_ID, self._requests[id]) for id in self.open])

    def answered(self) -> bool:
        for id, data, fd in self._link.receive():
            if id != codec.REQUEST_ID and data[:4] == self._requests.get(data[0], b"")[:4]:
                self._seen[data, fd] += 1
                if self._seen[data, fd] == 2:
                    self.answers[data[0]] = Answer(codec.register_value(data), fd)
        return not self.open
