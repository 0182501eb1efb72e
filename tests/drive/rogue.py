"""A policy server that starts to misbehave when told to."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import grpc

from robopg.policy import Policy
from robopg.serve.served import ServedPolicy
from robopg.wire.generated import policy_pb2 as messages


def _with(reply, action):
    changed = messages.ActReply.FromString(reply.SerializeToString())
    changed.action[:] = action
    return changed


def _slow(reply, earlier):
    time.sleep(0.1)
    return [reply]


# What is sent for a reply, given the replies before it. A wrong one that was obeyed would turn joint 3.
WRONG = [1, 0, 1, 0, 0, 0, 0]
MISDEEDS = {
    "slow": _slow,
    "late": lambda reply, earlier: [_with(earlier[-1], WRONG)],
    "not finite": lambda reply, earlier: [_with(reply, [1, 0, 1, 0, 0, 0, float("nan")])],
    "wrong size": lambda reply, earlier: [_with(reply, WRONG[:6])],
    "repeated": lambda reply, earlier: [reply, _with(reply, WRONG)],
    "out of order": lambda reply, earlier: [_with(earlier[-2], WRONG), reply, _with(earlier[-1], WRONG)],
}


@contextmanager
def rogue_server(policy):
    served, rogue, earlier = ServedPolicy(Policy(policy)), SimpleNamespace(misdeed=None), []

    def control(requests, _):
        for request in requests:
            (reply,) = served.decide([request.sequence], [served.row(request)])
            yield from MISDEEDS[rogue.misdeed](reply, earlier) if rogue.misdeed else [reply]
            earlier.append(reply)

    methods = {
        "Describe": grpc.unary_unary_rpc_method_handler(lambda *_: served.description.SerializeToString()),
        "Control": grpc.stream_stream_rpc_method_handler(
            control, messages.ActRequest.FromString, messages.ActReply.SerializeToString
        ),
    }
    server = grpc.server(
        ThreadPoolExecutor(8), [grpc.method_handlers_generic_handler("robopg.v1.PolicyService", methods)]
    )
    rogue.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield rogue
    finally:
        server.stop(0).wait()
