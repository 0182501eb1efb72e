"""The control stream as a fixed-rate loop needs it: it never blocks, never queues, and mends itself."""

import time
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from robopg.arrays import Singles
from robopg.control.state import ArmState
from robopg.wire.address import Address
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.redialling import Redialler
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.status import Code, Status
from robopg.wire.rpc.tls import Trust
from robopg.wire.service import SERVICE, explain
from robopg.wire.state import state_fields

MOST_UNANSWERED = 2
"""Two, so that one lost reply costs one decision."""
_PATIENCE = 0.5
"""How long a call may stay silent before it is replaced, s."""
_RETRY, _RETRY_REFUSED = 0.1, 1.0
_REFUSED = (Code.RESOURCE_EXHAUSTED, Code.UNAUTHENTICATED, Code.PERMISSION_DENIED)


class Answer(NamedTuple):
    action: Singles
    """The network's output. It has not been through an envelope."""
    latency: float
    """From `send` to the reply's arrival, s."""


class _Question(NamedTuple):
    sequence: int
    actions: int
    asked: float


class _Call:
    """One gRPC call on a connection of its own, and what is outstanding on it."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.channel.start(f"/{SERVICE}/Control")
        self.unanswered, self.stopping = 0, False
        self.last_sequence, self.last_write = 0, 0.0


class ControlStream(Redialler):
    """Made by `Client.stream`. One thread sends and polls.

    `send` writes to the socket itself. A thread of the stream's own connects, and reads each reply as it arrives.
    """

    def __init__(self, address: Address, digest: str, trust: Trust | None = None, actions: int | None = None) -> None:
        self.actions = actions
        """How many values an action has; by default one for each joint."""
        self.problem: str | None = None
        """The last thing that went wrong, as one line. It stays after the stream has recovered."""
        self.digest = digest
        """Of the only policy that may answer. Change it between episodes to take another version."""
        self._question: _Question | None = None
        self._answer: Answer | None = None
        super().__init__(address, trust, "control stream")

    @property
    def live(self) -> bool:
        return self._call.channel.live

    @property
    def stopping(self) -> bool:
        """Whether the server is draining, and waits for this stream."""
        return self._call.stopping and self.live

    def send(self, sequence: int, state: ArmState) -> None:
        """Ask about `state`, a batch of one, and give up on all earlier requests.

        While the server is behind or away, the request is dropped: by the time it was read, it would be stale.
        """
        now = time.perf_counter()
        request = messages.ActRequest(sequence=sequence, policy=self.digest, state=state_fields(state))
        with self._lock:
            self._question, self._answer = _Question(sequence, self.actions or state.position.shape[1], now), None
            call = self._call
            if call.unanswered < MOST_UNANSWERED and not call.channel.congested:
                call.unanswered += 1
                call.last_sequence, call.last_write = sequence, now
                call.channel.write(request.SerializeToString())
            elif call.channel.live:
                self.problem = f"The server at {self.address} has stopped replying."
                if now - call.last_write > _PATIENCE:
                    call.channel.cancel()

    def poll(self, sequence: int) -> Answer | None:
        """The answer to `sequence`, if that is the latest request and a good reply to it has come."""
        with self._lock:
            return self._answer if self._question and self._question.sequence == sequence else None

    def _begin(self, channel: Channel) -> None:
        self._call = _Call(channel)

    def _follow(self, channel: Channel) -> float:
        try:
            while (reply := channel.read()) is not None:
                self._receive(messages.ActReply.FromString(reply), time.perf_counter())
            self.problem = f"The server at {self.address} ended the stream."
        except Status as status:
            if status.code is not Code.CANCELLED:
                self.problem = explain(status, self.address)
            if status.code in _REFUSED:
                return _RETRY_REFUSED
        except DecodeError:
            self.problem = f"A reply from {self.address} is damaged."
        return _RETRY

    def _receive(self, reply: messages.ActReply, arrived: float) -> None:
        with self._lock:
            call, question = self._call, self._question
            call.unanswered = 0 if reply.sequence == call.last_sequence else max(call.unanswered - 1, 0)
            call.stopping = reply.stopping
            if question is None or reply.sequence != question.sequence:
                fault = "came late or out of order"
            elif self._answer is not None:
                fault = "came twice"
            elif reply.digest != self.digest:
                fault = "came from another policy"
            elif not reply.action:
                fault = "has no action: the state was stale or not finite"
            elif len(reply.action) != question.actions:
                fault = f"has {len(reply.action)} values for {question.actions} actions"
            else:
                self._answer = Answer(np.array(reply.action[:], np.float32), arrived - question.asked)
                return
            self.problem = f"Reply {reply.sequence} from {self.address} {fault}."
