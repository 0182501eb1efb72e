"""The client of a policy server. It needs neither ONNX Runtime nor torch."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self
from weakref import WeakSet

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import ArrayLike

from robopg.arm import Arm
from robopg.arrays import Singles
from robopg.control.state import ArmState
from robopg.control.step import Decision
from robopg.errors import InputError, RobopgError
from robopg.policy.contract import Contract, checked_seed
from robopg.wire.address import parse_address
from robopg.wire.credentials import trust
from robopg.wire.decision import decision_arrays
from robopg.wire.generated import admin_pb2
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.status import Code, Status
from robopg.wire.server_status import PolicyVersion, ServerStatus, status_of, version_of
from robopg.wire.service import ADMIN_SERVICE, SERVICE, explain
from robopg.wire.state import state_fields
from robopg.wire.stream import Answer, ControlStream

__all__ = ["Answer", "Client", "ControlStream", "Description", "PolicyVersion", "ServerStatus", "description"]

_TIMEOUT, _ROLLBACK_TIMEOUT = 3.0, 60.0
_RETRY = 0.05


class Description(NamedTuple):
    name: str
    digest: str
    device: str
    contract: Contract
    version: str
    arm: Arm | None
    """That of `serve --arm`, whose limits hold beside the contract's."""


def description(reply: messages.DescribeReply, server: object) -> Description:
    contract = Contract.parse_json(reply.contract_json, f"The policy at {server}")
    arm = Arm.parse_json(reply.arm_json, f"The arm file at {server}") if reply.arm_json else None
    return Description(reply.name, reply.digest, reply.device, contract, reply.version, arm)


class Client:
    """A connection to a server. `policy` is a name or a digest, and may be empty if the server has only one.

    It keeps to the version of its first reply, while the server has that. `describe` takes the current one.
    """

    def __init__(
        self, address: str, policy: str = "", seed: int | None = None, *, tls: str | Path | None = None
    ) -> None:
        """With a `seed`, a stochastic policy makes the same series of draws for this client on any server.

        `tls` is the folder of the client's certificate.
        """
        self._trust, self._digest = trust(tls, Role.SERVER), ""
        self._seed, self._sequence = checked_seed(seed), count(1)
        self._address, self._policy = parse_address(address), policy
        self._action_sizes: dict[str, int] = {}
        self._idle: list[Channel] = []
        """A call takes one for itself, so that no thread waits for another's."""
        self._streams = WeakSet[ControlStream]()  # an open one is held by its thread

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for stream in list(self._streams):
            stream.close()
        idle, self._idle = self._idle, []
        for channel in idle:
            channel.close()

    def describe(self, timeout: float | None = None) -> Description:
        request = messages.DescribeRequest(policy=self._policy)
        reply = self._call(f"/{SERVICE}/Describe", request, messages.DescribeReply, timeout)
        self._digest, self._action_sizes[reply.digest] = reply.digest, reply.action_size
        return description(reply, self._address)

    def status(self) -> ServerStatus:
        return status_of(self._call(f"/{ADMIN_SERVICE}/Status", admin_pb2.StatusRequest(), admin_pb2.ServerStatus))

    def rollback(self, name: str, to: str | int | None = None) -> PolicyVersion:
        """Make version `to` the current one, or else the one before the current one."""
        if not (to := "" if to is None else str(to)).isprintable() or not name.isprintable():
            raise InputError(f"{name!r:.80} or its version has a character that cannot be in a name.")
        self.status()  # waits for the server, which the request itself must not: sent twice, it would go back by two
        request, path = admin_pb2.RollbackRequest(name=name, version=to), f"/{ADMIN_SERVICE}/Rollback"
        return version_of(self._call(path, request, admin_pb2.PolicyVersion, _ROLLBACK_TIMEOUT, once=True))

    def act(self, observation: ArrayLike) -> Singles:
        """The network alone, on one observation: (observation size,) gives (action size,). No limit applies."""
        try:
            given = messages.Observation(value=np.ravel(observation).tolist())
        except TypeError as error:
            raise InputError("An observation is numbers. Flatten any other with gymnasium.spaces.flatten.") from error
        return np.array(self._act(observation=given).action, np.float32)

    def decide(self, state: ArmState) -> Decision:
        """`ControlStep.decide` on the server, for a batch of one."""
        reply = self._act(state=state_fields(state))
        if reply.action:
            self._action_sizes[reply.digest] = len(reply.action)
        elif reply.digest not in self._action_sizes:
            request = messages.DescribeRequest(policy=reply.digest)
            described = self._call(f"/{SERVICE}/Describe", request, messages.DescribeReply)
            self._action_sizes[reply.digest] = described.action_size
        return decision_arrays(reply, self._action_sizes[reply.digest])

    def stream(self, digest: str) -> ControlStream:
        """A stream for a control loop, which only the policy with this digest may answer."""
        self._streams.add(stream := ControlStream(self._address, digest, self._trust, self._action_sizes.get(digest)))
        return stream

    def _act(self, **given: Any) -> Any:
        request = messages.ActRequest(seed=self._seed, sequence=next(self._sequence), **given)
        while True:
            request.policy = self._digest or self._policy
            try:
                reply = self._call(f"/{SERVICE}/Act", request, messages.ActReply)
            except InputError as error:
                if request.policy == self._policy or getattr(error.__cause__, "code", None) is not Code.NOT_FOUND:
                    raise
                self._digest = ""
            else:
                self._digest = self._digest or reply.digest
                return reply

    def _call(self, path: str, request: Any, reply_type: Any, timeout: float | None = None, once: bool = False) -> Any:
        deadline = time.monotonic() + (timeout or _TIMEOUT)
        try:
            return reply_type.FromString(self._exchange(path, request.SerializeToString(), deadline, once))
        except Status as status:
            refused = status.code in (Code.INVALID_ARGUMENT, Code.NOT_FOUND)
            raise (InputError if refused else RobopgError)(explain(status, self._address)) from status
        except DecodeError as error:
            raise RobopgError(f"The reply from {self._address} is damaged.") from error

    def _exchange(self, path: str, request: bytes, deadline: float, once: bool) -> bytes:
        """Unless it may ask only `once`, it waits for a server that is starting."""
        for channel in self._channels(deadline):
            try:
                reply = channel.call(path, request, deadline - time.monotonic())
            except BaseException as error:  # Ctrl-C too leaves the connection in mid-call
                channel.close()
                if once or not (isinstance(error, Status) and error.code is Code.UNAVAILABLE):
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
            channel = Channel(self._address, self._trust)
            channel.connect(left)
            yield channel
            time.sleep(_RETRY)
