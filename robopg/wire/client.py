"""The client of a policy server. It needs neither ONNX Runtime nor torch."""

from typing import Any, NamedTuple, Self

import grpc
import numpy as np
from numpy.typing import ArrayLike

from robopg.arrays import Singles
from robopg.control.state import ArmState
from robopg.control.step import Decision
from robopg.errors import InputError, RobopgError
from robopg.policy.contract import Contract
from robopg.wire.address import parse_address
from robopg.wire.decision import decision_arrays
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.service import SERVICE, explain
from robopg.wire.state import state_message
from robopg.wire.stream import Answer, ControlStream

__all__ = ["Answer", "Client", "ControlStream", "Description"]

_TIMEOUT = 3.0
_OPTIONS = {
    "grpc.enable_http_proxy": 0,
    # By default gRPC waits up to two minutes between attempts, and never notices a peer that has vanished.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 250,
    "grpc.min_reconnect_backoff_ms": 2000,  # despite its name, how long one attempt may take
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.keepalive_time_ms": 1000,
    "grpc.keepalive_timeout_ms": 2000,
    "grpc.http2.ping_timeout_ms": 2000,
    "grpc.http2.max_pings_without_data": 0,
    # A request that gRPC kept and sent again would be stale.
    "grpc.enable_retries": 0,
    # Each arm has a connection of its own.
    "grpc.use_local_subchannel_pool": 1,
}


class Description(NamedTuple):
    name: str
    digest: str
    device: str
    contract: Contract


class Client:
    """A connection to a server. `policy` is a name or a digest, and may be empty if the server has only one."""

    def __init__(self, address: str, policy: str = "") -> None:
        self._address, self._policy = parse_address(address), policy
        self._channel = grpc.insecure_channel(self._address.target, list(_OPTIONS.items()))
        self._streams: list[ControlStream] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for stream in self._streams:
            stream.close()
        self._channel.close()

    def describe(self) -> Description:
        reply = self._call("Describe", messages.DescribeRequest(policy=self._policy), messages.DescribeReply)
        contract = Contract.parse_json(reply.contract_json, f"The policy at {self._address}")
        return Description(reply.name, reply.digest, reply.device, contract)

    def act(self, observation: ArrayLike) -> Singles:
        """The network alone, on one observation: (observation size,) gives (action size,). No limit applies."""
        given = messages.Observation(value=np.ravel(observation).tolist())
        reply = self._call("Act", messages.ActRequest(policy=self._policy, observation=given), messages.ActReply)
        return np.array(reply.action, np.float32)

    def decide(self, state: ArmState) -> Decision:
        """`ControlStep.decide` on the server, for a batch of one."""
        request = messages.ActRequest(policy=self._policy, state=state_message(state))
        return decision_arrays(self._call("Act", request, messages.ActReply))

    def stream(self, digest: str) -> ControlStream:
        """A stream for a control loop, which only the policy with this digest may answer."""
        self._streams.append(ControlStream(self._channel, self._address, digest))
        return self._streams[-1]

    def _call(self, method: str, request: Any, reply_type: Any) -> Any:
        call = self._channel.unary_unary(f"/{SERVICE}/{method}", type(request).SerializeToString, reply_type.FromString)
        try:
            return call(request, timeout=_TIMEOUT, wait_for_ready=True)
        except grpc.RpcError as error:
            refused = error.code() in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND)
            raise (InputError if refused else RobopgError)(explain(error, self._address)) from error
