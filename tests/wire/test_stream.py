"""The control stream against a server that says whatever the test tells it to."""

import itertools
import queue
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import StreamEnded

from robopg.control.state import ArmState, Command
from robopg.errors import RobopgError
from robopg.wire import client as client_module
from robopg.wire import stream as stream_module
from robopg.wire.address import TcpAddress
from robopg.wire.client import Client
from robopg.wire.driver_client import DriverClient
from robopg.wire.generated.driver_pb2 import DriverStatus
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest
from robopg.wire.rpc.messages import prefixed

DIGEST = "ab" * 32
ZERO = np.zeros((1, 3))
STATE = ArmState(ZERO, ZERO, np.zeros(1), Command.at_rest(ZERO), {})


def good(sequence, action=(0.5, -0.25, 1.0)):
    return ActReply(sequence=sequence, digest=DIGEST, action=action)


def eventually(check):
    deadline = time.monotonic() + 30
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


@pytest.fixture
def puppet():
    """A server. Each call to it appears in `calls`, with a queue of the requests and one for the replies."""
    calls = queue.Queue()

    def control(requests, context):
        call = SimpleNamespace(requests=queue.Queue(), replies=queue.Queue())
        context.add_callback(lambda: call.replies.put(None))

        def read():
            try:
                for request in requests:
                    call.requests.put(request)
            except grpc.RpcError:
                return

        threading.Thread(target=read, daemon=True).start()
        calls.put(call)
        for reply in iter(call.replies.get, None):
            if isinstance(reply, str):
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, reply)
            yield reply if isinstance(reply, bytes) else reply.SerializeToString()

    methods = {"Control": grpc.stream_stream_rpc_method_handler(control, ActRequest.FromString)}
    handler = grpc.method_handlers_generic_handler("robopg.v1.PolicyService", methods)
    server = grpc.server(ThreadPoolExecutor(4), [handler])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield SimpleNamespace(address=address, calls=calls)
    server.stop(0).wait()


@pytest.fixture
def stream(puppet):
    with Client(puppet.address) as client:
        yield client.stream(DIGEST)


@pytest.fixture
def call(puppet, stream):
    return puppet.calls.get(timeout=30)


def test_send_and_poll_return_while_the_server_is_silent_and_the_answer_follows(stream, call):
    before = time.perf_counter()
    stream.send(1, STATE)
    request = call.requests.get(timeout=30)
    assert (request.sequence, request.policy, stream.poll(1)) == (1, DIGEST, None)
    call.replies.put(good(1))
    answer = eventually(lambda: stream.poll(1))
    assert (answer.action.tolist(), answer.action.dtype) == ([0.5, -0.25, 1.0], np.float32)
    assert 0 < answer.latency < time.perf_counter() - before
    assert stream.poll(1).latency == answer.latency  # taken at arrival, not at the poll
    assert stream.problem is None


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (good(1), "late or out of order"),
        (good(3), "late or out of order"),
        (ActReply(), "late or out of order"),
        (good(2, [0.0] * 4), "4 values for 3 actions"),
        (good(2, []), "no action"),
        (ActReply(sequence=2, digest="cd" * 32, action=[0.0] * 3), "another policy"),
    ],
)
def test_a_bad_reply_is_dropped_and_the_right_one_still_counts(stream, call, reply, problem):
    stream.send(1, STATE)
    stream.send(2, STATE)
    call.replies.put(reply)
    assert problem in eventually(lambda: stream.problem)
    assert [stream.poll(sequence) for sequence in range(4)] == [None] * 4
    call.replies.put(good(2))
    assert eventually(lambda: stream.poll(2)).action[0] == 0.5


def test_a_repeated_reply_does_not_replace_the_first(stream, call):
    stream.send(1, STATE)
    call.replies.put(good(1))
    call.replies.put(good(1, [0.0] * 3))
    assert "twice" in eventually(lambda: stream.problem)
    assert stream.poll(1).action[0] == 0.5


def test_an_answer_is_gone_with_the_next_request(stream, call):
    stream.send(1, STATE)
    call.replies.put(good(1))
    eventually(lambda: stream.poll(1))
    stream.send(2, STATE)
    assert (stream.poll(1), stream.poll(2)) == (None, None)


def test_requests_do_not_pile_up_behind_a_silent_server(stream, call, monkeypatch):
    monkeypatch.setattr(stream_module, "_PATIENCE", 600)
    for sequence in range(1, 101):
        stream.send(sequence, STATE)
    assert "stopped replying" in stream.problem
    call.replies.put(good(2))
    eventually(lambda: "late" in stream.problem)
    stream.send(101, STATE)
    assert [call.requests.get(timeout=30).sequence for _ in range(3)] == [1, 2, 101]


def test_no_request_is_dropped_while_the_reader_writes_its_acknowledgements(stream, call):
    for sequence in range(1, 300):
        stream.send(sequence, STATE)
        assert call.requests.get(timeout=10).sequence == sequence
        call.replies.put(good(sequence))
        call.replies.put(good(0, [0.0] * 20_000))
        while not stream.poll(sequence):
            time.sleep(0)


def test_a_call_that_stays_silent_is_replaced(puppet, stream, call):
    sequences = itertools.count(1)
    eventually(lambda: stream.send(next(sequences), STATE) or not puppet.calls.empty())
    fresh = puppet.calls.get()
    eventually(lambda: stream.send(next(sequences), STATE) or not fresh.requests.empty())
    assert call.requests.qsize() == 2
    assert fresh.requests.get().sequence > 2


@pytest.mark.parametrize(
    ("ending", "problem"),
    [("No\n\x1b[2Jthanks.", "said: No  [2Jthanks."), (None, "ended the stream"), (b"\xff\xff", "is damaged")],
)
def test_a_stream_that_ends_says_why_and_opens_again(puppet, stream, call, ending, problem):
    call.replies.put(ending)
    assert problem in eventually(lambda: stream.problem)
    fresh = puppet.calls.get(timeout=30)
    eventually(lambda: stream.send(1, STATE) or not fresh.requests.empty())
    fresh.replies.put(good(1))
    assert eventually(lambda: stream.poll(1)).action[0] == 0.5


def test_closing_leaves_no_reader_and_a_later_send_is_harmless(stream, call):
    stream.close()
    stream.send(1, STATE)
    assert (stream.poll(1), stream.problem) == (None, None)
    assert "control stream" not in [thread.name for thread in threading.enumerate()]


def test_proxy_variables_are_ignored(puppet, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("grpc_proxy", "https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        with Client(puppet.address) as client:
            client.stream(DIGEST).send(7, STATE)
            assert puppet.calls.get(timeout=30).requests.get(timeout=30).sequence == 7


def test_another_kind_of_server_is_named_as_such(puppet):
    with Client(puppet.address) as client, pytest.raises(RobopgError, match="is not a robopg policy server"):
        client.describe()


@pytest.mark.parametrize("listening", [False, True])
def test_no_answer_is_one_line(listening, monkeypatch, capfd):
    monkeypatch.setattr(client_module, "_TIMEOUT", 0.2)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listening:
            mute.listen()
        port = mute.getsockname()[1]
        with Client(str(port)) as client, pytest.raises(RobopgError, match=rf"\ANo policy server .*:{port}\Z"):
            client.describe()
    assert capfd.readouterr().err == ""


def test_threads_that_share_a_client_do_not_wait_for_each_other():
    together = threading.Barrier(3, timeout=2)

    def act(request, _):
        together.wait()
        return ActReply(action=request.observation.value).SerializeToString()

    methods = {"Act": grpc.unary_unary_rpc_method_handler(act, ActRequest.FromString)}
    handler = grpc.method_handlers_generic_handler("robopg.v1.PolicyService", methods)
    server = grpc.server(ThreadPoolExecutor(3), [handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with Client(str(port)) as client, ThreadPoolExecutor(3) as threads:
        assert [action.item() for action in threads.map(client.act, range(9))] == list(range(9))
    server.stop(0).wait()


def test_a_client_connects_again_after_a_reply_that_came_with_a_goodbye():
    def answer_and_leave(listener):
        connection, h2 = listener.accept()[0], H2Connection(H2Configuration(client_side=False))
        with connection:
            h2.initiate_connection()
            while not any(isinstance(event, StreamEnded) for event in h2.receive_data(connection.recv(2**16))):
                pass
            h2.send_headers(1, [(":status", "200"), ("content-type", "application/grpc")])
            h2.send_data(1, prefixed(good(0).SerializeToString()))
            h2.send_headers(1, [("grpc-status", "0")], end_stream=True)
            h2.close_connection()
            connection.sendall(h2.data_to_send())

    with socket.create_server(("127.0.0.1", 0)) as listener, Client(str(listener.getsockname()[1])) as client:
        for _ in range(2):
            threading.Thread(target=answer_and_leave, args=[listener], daemon=True).start()
            assert client.act([0.0])[0] == 0.5


def test_closing_does_not_wait_for_a_connection_that_is_being_made(monkeypatch):
    trying, released = threading.Event(), threading.Event()

    def connect(*_):
        trying.set()
        released.wait(30)
        raise TimeoutError

    monkeypatch.setattr(TcpAddress, "connect", connect)
    with Client("1") as client:
        reader = client.stream(DIGEST)._reader
        assert trying.wait(30)
    assert reader.is_alive()
    released.set()
    reader.join(30)
    assert not reader.is_alive()


@pytest.mark.parametrize(("last_taken", "repeated"), [(0, True), (1, False)])
def test_an_order_is_repeated_after_a_goodbye_only_if_it_was_never_taken(last_taken, repeated):
    def answer(listener, leave):
        connection, h2 = listener.accept()[0], H2Connection(H2Configuration(client_side=False))
        with connection:
            h2.initiate_connection()
            while not any(isinstance(event, StreamEnded) for event in h2.receive_data(connection.recv(2**16))):
                pass
            if leave:
                h2.close_connection(last_stream_id=last_taken)
            else:
                h2.send_headers(1, [(":status", "200"), ("content-type", "application/grpc")])
                h2.send_data(1, prefixed(DriverStatus(state="parking").SerializeToString()))
                h2.send_headers(1, [("grpc-status", "0")], end_stream=True)
            connection.sendall(h2.data_to_send())

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        client = DriverClient(str(listener.getsockname()[1]))
        listener.settimeout(30)
        thread.submit(answer, listener, leave=True)
        thread.submit(answer, listener, leave=False)
        if not repeated:
            with pytest.raises(RobopgError, match="No driver answers"):
                client.park()
        assert client.park().state == "parking"
