"""Several servers as one source of actions.

Every request goes to all of them. Asking a second only once the first is late would leave it a third of the time, and a
frozen server is known only by being late. So the loss of one costs no action, and a standby is always proven.
"""

import time
from collections.abc import Mapping

from robopg.control.state import ArmState
from robopg.errors import RobopgError
from robopg.events import event, warning
from robopg.wire.address import Address
from robopg.wire.generated.policy_pb2 import DescribeReply
from robopg.wire.offers import Offers
from robopg.wire.rpc.tls import Trust
from robopg.wire.stream import Answer, ControlStream

_LOST_AFTER = 10
"""Requests in a row that a server has not answered."""
_GREETING, _STRAGGLERS = 3.0, 0.2
_RETURN = 10.0
"""How long the arm waits at rest for a server that has drained to come back, s."""


class Replicas:
    """The answer that counts is that of the server in use. If it has none, the first that has one takes over."""

    def __init__(
        self, servers: Mapping[Address, str], trust: Trust | None, policy: str, digest: str, actions: int
    ) -> None:
        """`servers` has each one's `--arm` as JSON, or nothing where that is not known."""
        self.failovers = 0
        self._streams = [ControlStream(address, digest, trust, actions) for address in servers]
        self._offers = [Offers(address, trust, policy, arm_json) for address, arm_json in servers.items()]
        self._misses = [0] * len(servers)
        self._in_use, self._awaited_until = 0, 0.0

    @property
    def problem(self) -> str | None:
        return " ".join(filter(None, (stream.problem for stream in self._streams))) or None

    @property
    def answering(self) -> dict[str, bool]:
        """By address."""
        pairs = zip(self._streams, self._misses, strict=True)
        return {str(stream.address): stream.live and misses < _LOST_AFTER for stream, misses in pairs}

    @property
    def limits(self) -> frozenset[str]:
        """The `--arm` of every server that has one, as JSON: any of them may give the next action."""
        return frozenset(filter(None, (offers.arm_json for offers in self._offers)))

    def greet(self, state: ArmState) -> None:
        """See that a server takes the stream. That also warms each one, and has it keep the version."""
        deadline, streams = time.monotonic() + _GREETING, self._streams
        self.send(0, state)
        while time.monotonic() < deadline and not all(each.poll(0) or each.problem for each in streams):
            if any(each.poll(0) for each in streams):
                deadline = min(deadline, time.monotonic() + _STRAGGLERS)
            time.sleep(0.002)
        if not (answered := [index for index, each in enumerate(streams) if each.poll(0)]):
            raise RobopgError(self.problem or f"The server at {streams[0].address} gives no action.")
        self._in_use = answered[0]

    def send(self, sequence: int, state: ArmState) -> None:
        self._streams[self._in_use].send(sequence, state)
        for index, stream in enumerate(self._streams):
            if index != self._in_use:
                stream.send(sequence, state)

    def poll(self, sequence: int) -> Answer | None:
        streams = self._streams
        answers = [stream.poll(sequence) for stream in streams]
        if len(streams) == 1:
            self._misses[0] = 0 if answers[0] else self._misses[0] + 1
            return answers[0]
        for index, answer in enumerate(answers):
            self._note(index, answer is not None)
        answered = [index for index, answer in enumerate(answers) if answer]
        staying = [index for index in answered if not streams[index].stopping]
        if (choices := staying or answered) and self._in_use not in choices:
            left, self._in_use = str(streams[self._in_use].address), choices[0]
            taken = str(streams[self._in_use].address)
            self.failovers += 1
            warning("failover", f"Moved from the server at {left} to {taken}.", previous=left, server=taken)
        if staying:
            self._let_go()
        return answers[self._in_use]

    def offer(self) -> DescribeReply | None:
        """The current version of the first server that is there."""
        order = sorted(range(len(self._offers)), key=lambda index: self._misses[index] >= _LOST_AFTER)
        return next(filter(None, (self._offers[index].latest for index in order)), None)

    def use(self, digest: str, actions: int) -> None:
        for stream in self._streams:
            stream.digest, stream.actions = digest, actions

    def regroup(self) -> bool:
        """Between episodes, let the stopping servers go. Gives whether to wait, since that left none."""
        if self._let_go():
            self._awaited_until = time.monotonic() + _RETURN
        return time.monotonic() < self._awaited_until and self.offer() is None

    def close(self) -> None:
        for each in (*self._streams, *self._offers):
            each.close()

    def _let_go(self) -> bool:
        stopping = [index for index, stream in enumerate(self._streams) if stream.stopping]
        for index in stopping:
            self._offers[index].reopen()  # a reply may bring the news before that call's end does
            self._streams[index].reopen()
        return bool(stopping)

    def _note(self, index: int, answered: bool) -> None:
        stream, misses = self._streams[index], self._misses[index]
        self._misses[index] = 0 if answered else misses + 1
        if answered and misses >= _LOST_AFTER:
            event("server_back", f"The server at {stream.address} answers again.", server=str(stream.address))
        elif not answered and misses + 1 == _LOST_AFTER:
            text = f"The server at {stream.address} gives no actions. {stream.problem or ''}"
            warning("server_lost", text.rstrip(), server=str(stream.address))
