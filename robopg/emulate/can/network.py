"""A CAN bus at 1 Mbit/s: one frame at a time, each heard by every node."""

from collections import deque
from collections.abc import Sequence
from typing import Protocol

from robopg.bus.can.link import CLASSIC_FRAME, FD_FRAME, Frame


class Node(Protocol):
    def hear(self, frame: Frame, now: float) -> Frame | None:
        """Act on a frame, and give the reply to it, if any."""

    def advance(self, now: float) -> None: ...

    def reboot(self) -> None: ...

    def change_mode(self) -> None: ...


class Network:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = list(nodes)
        self.outgoing: deque[tuple[float, Frame]] = deque()
        """The host's frames, each with the time from which it could be sent."""
        self._replies: deque[tuple[float, Frame]] = deque()
        self._free_from = 0.0

    @property
    def busy(self) -> bool:
        return bool(self.outgoing or self._replies)

    def advance(self, now: float) -> list[Frame]:
        """Carry the frames that there has been time for, and return the nodes' replies among them."""
        carried = []
        while queue := self._replies or self.outgoing:
            ready, frame = queue[0]
            end = max(ready, self._free_from) + (FD_FRAME if frame.fd else CLASSIC_FRAME)
            if end > now:
                break
            queue.popleft()
            self._free_from = end
            if queue is self._replies:
                carried.append(frame)
            else:
                self._replies.extend([(end, reply) for node in self.nodes if (reply := node.hear(frame, end))])
        for node in self.nodes:
            node.advance(now)
        return carried
