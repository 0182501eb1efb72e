"""Requests that arrive together. They are written to one connection at once, so they share a turn of the loop."""

import socket

import numpy as np
import pytest
from h2 import events
from h2.connection import H2Connection

from robopg.control.step import ControlStep
from robopg.policy import Policy
from robopg.serve.batching import LARGEST_BATCH
from robopg.wire.address import parse_address
from robopg.wire.client import Client
from robopg.wire.decision import decision_arrays
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest
from robopg.wire.state import state_fields

HEADERS = [(":method", "POST"), (":scheme", "http"), (":authority", "test"), (":path", "/robopg.v1.PolicyService/Act")]


def together(address, requests):
    """For each request, its reply or its status code."""
    h2, data, codes = H2Connection(), {}, {}
    h2.initiate_connection()
    h2.increment_flow_control_window(2**24)
    streams = range(1, 2 * len(requests), 2)
    for stream, request in zip(streams, requests, strict=True):
        h2.send_headers(stream, HEADERS)
        h2.send_data(stream, request.ByteSize().to_bytes(5, "big") + request.SerializeToString(), end_stream=True)
    with socket.create_connection(parse_address(address), 30) as connection:
        connection.sendall(h2.data_to_send())
        while len(codes) < len(requests):
            received = connection.recv(2**20)
            assert received
            for event in h2.receive_data(received):
                if isinstance(event, events.DataReceived):
                    data[event.stream_id] = event.data[5:]
                elif code := dict(getattr(event, "headers", [])).get(b"grpc-status"):
                    codes[event.stream_id] = int(code)
    return [codes[stream] or ActReply.FromString(data[stream]) for stream in streams]


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that a network gets."""
    sizes, run = [], Policy.__call__
    monkeypatch.setattr(Policy, "__call__", lambda self, *rows: sizes.append(len(rows[0])) or run(self, *rows))
    return sizes


def test_a_fleet_shares_batches_and_each_arm_gets_its_own_decision(address, policy, state, batches):
    rng, step = np.random.default_rng(0), ControlStep(policy.contract.control)
    states = [state._replace(velocity=rng.normal(0, 1, (1, 7))) for _ in range(LARGEST_BATCH + 6)]
    requests = [ActRequest(sequence=k, policy="openarm", state=state_fields(each)) for k, each in enumerate(states)]
    replies = together(address, requests)
    assert sum(batches) == len(states)
    assert 10 < max(batches) <= LARGEST_BATCH
    assert [reply.sequence for reply in replies] == list(range(len(states)))
    for reply, each in zip(replies, states, strict=True):
        got, alone = decision_arrays(reply), step.decide(each, policy)
        np.testing.assert_allclose(got.action, alone.action, rtol=0, atol=1e-6)
        np.testing.assert_array_equal(got.path, step.command(each, got.action)[0])
        assert reply.target.position == reply.path.position[-7:]


def test_bad_company_changes_no_reply(address, policy, state):
    def request(spoil=lambda _: None, name="openarm"):
        made = ActRequest(policy=name, state=state_fields(state))
        spoil(made.state)
        return made

    good = [request(), request(name="fr3"), ActRequest(policy="gym", observation={"value": [0.5, 0, 1]})]
    bad = [
        request(lambda state: state.command.velocity.__setitem__(0, 1e300)),
        request(lambda state: state.measurement.position.pop()),
        request(name="ur5"),
        ActRequest(policy="gym", observation={"value": [np.nan, 0, 0]}),
        request(lambda state: state.measurement.position.__setitem__(0, np.nan)),
    ]
    replies = together(address, [*bad, *good, *bad])
    assert replies[:4] == replies[8:12] == [3, 3, 5, 3]
    assert not replies[4].action
    for reply, each in zip(replies[5:8], good, strict=True):
        (alone,) = together(address, [each])
        assert (reply.digest, reply.limits) == (alone.digest, alone.limits)
        assert reply.action[:] == pytest.approx(alone.action[:], abs=1e-6)
        assert reply.path.position[:] == pytest.approx(alone.path.position[:], abs=1e-6)


def test_a_network_that_fails_leaves_no_caller_waiting(address, state, monkeypatch):
    request = ActRequest(policy="openarm", state=state_fields(state))
    with monkeypatch.context() as broken:
        broken.setattr(Policy, "__call__", lambda *_: 1 / 0)
        assert together(address, [request, request]) == [13, 13]
    with Client(address, "openarm") as client:
        assert np.isfinite(client.decide(state).action).all()
