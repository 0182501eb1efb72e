"""The client of a policy server. It needs neither ONNX Runtime nor torch."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import ArrayLike

from robopg.arrays import Singles
from robopg.control.state import ArmState
from robopg.control.step import Decision
from robopg.errors import InputError, RobopgError
from robopg.policy.contract import Contract, checked_seed
from robopg.wire.address import parse_address
from robopg.wire.decision import decision_arrays
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.status import Code, Status
from robopg.wire.service import SERVICE, explain
from robopg.wire.state import state_fields
from robopg.wire.stream import Answer, ControlStream

__all__ = ["Answer", "Client", "ControlStream", "Description"]

_TIMEOUT = 3.0
_RETRY = 0.05


class Description(NamedTuple):
    name: str
    digest: str
    device: str
    contract: Contract


class Client:
    """A connection to a server. `policy` is a name or a digest, and may be empty if the server has only one."""

    def __init__(self, address: str, policy: str = "", seed: int | None = None) -> None:
        """With a `seed`, a stochastic policy makes the same series of draws for this client on any server."""
        self._seed, self._sequence = checked_seed(seed), count(1)
        self._address, self._policy = parse_address(address), policy
        self._idle: list[Channel] = []
        """A call takes one for itself, so that no thread waits for another's."""
        self._streams: list[ControlStream] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for stream in self._streams:
            stream.close()
        idle, self._idle = self._idle, []
        for channel in idle:
            channel.close()

    def describe(self) -> Description:
        reply = self._call("Describe", messages.DescribeRequest(policy=self._policy), messages.DescribeReply)
        contract = Contract.parse_json(reply.contract_json, f"The policy at {self._address}")
        return Description(reply.name, reply.digest, reply.device, contract)

    def act(self, observation: ArrayLike) -> Singles:
        """The network alone, on one observation: (observation size,) gives (action size,). No limit applies."""
        try:
            given = messages.Observation(value=np.ravel(observation).tolist())
        except TypeError as error:
            raise InputError("An observation is numbers. Flatten any other with gymnasium.spaces.flatten.") from error
        return np.array(self._act(observation=given).action, np.float32)

    def decide(self, state: ArmState) -> Decision:
        """`ControlStep.decide` on the server, for a batch of one."""
        return decision_arrays(self._act(state=state_fields(state)))

    def stream(self, digest: str) -> ControlStream:
        """A stream for a control loop, which only the policy with this digest may answer."""
        self._streams.append(ControlStream(self._address, digest))
        return self._streams[-1]

    def _act(self, **given: Any) -> Any:
        request = messages.ActRequest(policy=self._policy, seed=self._seed, sequence=next(self._sequence), **given)
        return self._call("Act", request, messages.ActReply)

    def _call(self, method: str, request: Any, reply_type: Any) -> Any:
        try:
            return reply_type.FromString(self._exchange(f"/{SERVICE}/{method}", request.SerializeToString()))
        except Status as status:
            refused = status.code in (Code.INVALID_ARGUMENT, Code.NOT_FOUND)
            raise (InputError if refused else RobopgError)(explain(status, self._address)) from status
        except DecodeError as error:
            raise RobopgError(f"The reply from {self._address} is damaged.") from error

    def _exchange(self, path: str, request: bytes) -> bytes:
        """It waits for a server that is starting. Asking again is harmless, since a server keeps nothing."""
        deadline = time.monotonic() + _TIMEOUT
        for channel in self._channels(deadline):
            try:
                reply = channel.call(path, request, deadline - time.monotonic())
            except BaseException as error:  # Ctrl-C too leaves the connection in mid-call
                channel.close()
                if not (isinstance(error, Status) and error.code is Code.UNAVAILABLE):
                    raise
            else:
                self._idle.append(channel)
                return reply
        raise Status(Code.DEADLINE_EXCEEDED)

    def _channels(self, deadline: float) -> Iterator[Channel]:
        """To try in turn: an idle one, which the server may have closed by now, and then new ones."""
        with suppress(IndexError):
            yield self._idle.pop()
        while (left := deadline - time.monotonic()) > 0:
            channel = Channel(self._address)
            channel.connect(left)
            yield channel
            time.sleep(_RETRY)
