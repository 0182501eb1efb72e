"""Our gRPC server against grpcio's client, and against a bare HTTP/2 client that misbehaves."""

import asyncio
import gc
import gzip
import queue
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf.wrappers_pb2 import BytesValue
from grpc_health.v1 import health_pb2, health_pb2_grpc
from h2 import events
from h2.connection import H2Connection
from h2.settings import SettingCodes

from robopg.errors import InputError
from robopg.wire import hosting
from robopg.wire.address import parse_address
from robopg.wire.rpc.call import Method
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.link import Link
from robopg.wire.rpc.methods import awaited

MIB = 2**20


@pytest.fixture(scope="module")
def server():
    """`Echo` and `Stream` send each request back. `Hang` never answers, and notes its start and its cancellation."""
    seen, bound, stop = SimpleNamespace(hangs=queue.Queue(), inflated=0), queue.Queue(), threading.Event()
    seen.chattered, seen.this_turn = threading.Event(), []

    async def hang(*_):
        seen.hangs.put("started")
        try:
            await asyncio.Future()
        finally:
            seen.hangs.put("cancelled")

    def inflate(call, _):
        seen.inflated += 1
        call.reply(bytes(2**16))

    def chatter(call, _):
        for _ in range(1000):
            call.notify(b"")
        seen.chattered.set()

    def count(call, _):
        seen.this_turn.append(call)
        asyncio.get_running_loop().call_soon(seen.this_turn.clear)
        call.reply(bytes([min(len(seen.this_turn), 255)]))

    def refuse(_, text):
        raise InputError(text.decode())

    methods = {
        "Echo": Method(lambda call, data: call.reply(data)),
        "Stream": Method(lambda call, data: call.reply(data), streaming=True),
        "Inflate": Method(inflate, streaming=True),
        "Chatter": Method(chatter),
        "Count": Method(count),
        "Refuse": Method(refuse),
        "Bug": Method(lambda *_: 1 / 0),
        "Hang": awaited(hang, BytesValue),
    }
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(hosting.host, {"Test": methods}, parse_address("0"), bound.put, stop)
        try:
            seen.address = parse_address(bound.get(timeout=30))
            yield seen
        finally:
            stop.set()
            done.result(timeout=30)


@pytest.fixture(autouse=True)
def nothing_is_logged(caplog):
    """An exception that escapes into the event loop is only logged."""
    yield
    assert [record.message for record in caplog.get_records("call") if record.name == "asyncio"] == []


@pytest.fixture
def channel(server):
    options = {"grpc.enable_http_proxy": 0, "grpc.keepalive_time_ms": 10, "grpc.http2.max_pings_without_data": 0}
    with grpc.insecure_channel(str(server.address), list(options.items())) as channel:
        yield channel


def failure(channel, method, request=b"", **options):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(method)(request, timeout=30, **options)
    return caught.value.code().name, caught.value.details()


def prefixed(message, flag=0, size=None):
    return bytes([flag]) + (size or len(message)).to_bytes(4, "big") + message


class Bare:
    """HTTP/2 with nothing of gRPC's manners. It acknowledges no data."""

    def __init__(self, address):
        self.socket, self.h2, self.seen = socket.create_connection(address, 30), H2Connection(), []
        self.h2.initiate_connection()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def start(self, method, *headers):
        stream = self.h2.get_next_available_stream_id()
        request = [(":method", "POST"), (":scheme", "http"), (":authority", "test"), (":path", f"/Test/{method}")]
        self.h2.send_headers(stream, [*request, ("content-type", "application/grpc"), *headers])
        return stream

    def send(self, stream, data):
        """As much as the server will ever take. Gives that size."""
        sent = 0
        while sent < len(data) and not self.status(stream):
            if room := min(self.h2.local_flow_control_window(stream), 2**14, len(data) - sent):
                self.h2.send_data(stream, data[sent : sent + room])
                sent += room
            elif not self.settle().status(stream) and not self.h2.local_flow_control_window(stream):
                break
        return sent

    def settle(self):
        """Until the server has dealt with all that was sent."""
        self.h2.ping(bytes(8))
        while not any(isinstance(event, events.PingAckReceived) for event in self.receive()):
            pass
        return self

    def receive(self):
        self.socket.sendall(self.h2.data_to_send())
        data = self.socket.recv(MIB)
        assert data
        self.seen += (fresh := self.h2.receive_data(data))
        return fresh

    def status(self, stream):
        headers = [
            dict(event.headers) for event in self.seen if hasattr(event, "headers") and event.stream_id == stream
        ]
        return headers and headers[-1].get(b"grpc-status")

    def ending(self, stream):
        while not self.status(stream):
            self.receive()
        return next(code.name for code in grpc.StatusCode if code.value[0] == int(self.status(stream)))


@pytest.mark.parametrize("compression", list(grpc.Compression))
def test_messages_of_any_size_up_to_the_limit_pass_both_ways(channel, compression):
    messages = [random.Random(0).randbytes(size // 2) + bytes(size // 2) for size in (0, 2, 16380, 65536, MIB, 400)]
    options = {"timeout": 30, "compression": compression}
    assert list(channel.stream_stream("/Test/Stream")(iter(messages), **options)) == messages
    assert channel.unary_unary("/Test/Echo")(messages[4], **options) == messages[4]
    assert failure(channel, "/Test/Echo", bytes(MIB + 1), compression=compression)[0] == "RESOURCE_EXHAUSTED"


def test_a_long_stream_keeps_its_order_and_its_window(channel):
    messages = [b"%500d" % index for index in range(2000)]
    assert list(channel.stream_stream("/Test/Stream")(iter(messages), timeout=30)) == messages


def test_failures_have_their_codes_and_words_and_spare_the_connection(channel, caplog):
    assert failure(channel, "/Test/Refuse", "100% Δ\n%41.".encode()) == ("INVALID_ARGUMENT", "100% Δ\n%41.")
    assert failure(channel, "/Test/Missing")[0] == "UNIMPLEMENTED"
    assert failure(channel, "/Test/Hang", b"\xff")[0] == "INVALID_ARGUMENT"
    assert failure(channel, "/Test/Bug")[0] == "INTERNAL"
    assert "ZeroDivisionError" in caplog.text
    assert channel.unary_unary("/Test/Echo")(b"on", timeout=30) == b"on"


def test_health_knows_no_other_service(channel):
    health, request = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest(service="Other")
    assert next(health.Watch(request, timeout=30)).status == health_pb2.HealthCheckResponse.SERVICE_UNKNOWN
    assert failure(channel, "/grpc.health.v1.Health/Check", request.SerializeToString())[0] == "NOT_FOUND"


@pytest.mark.parametrize("how", ["cancel", "deadline", "hang up"])
def test_a_call_that_is_given_up_cancels_its_handler(server, how):
    with Bare(server.address) as client:
        stream = client.start("Hang", ("grpc-timeout", "200m" if how == "deadline" else "1H"))
        client.send(stream, prefixed(b""))
        client.settle()
        assert server.hangs.get(timeout=30) == "started"
        if how == "cancel":
            client.h2.reset_stream(stream)
            client.settle()
        elif how == "deadline":
            assert client.ending(stream) == "DEADLINE_EXCEEDED"
        else:
            client.socket.close()
        assert server.hangs.get(timeout=30) == "cancelled"


@pytest.mark.parametrize(
    ("data", "encoding", "code"),
    [
        (b"", "identity", "INVALID_ARGUMENT"),
        (prefixed(b"short", size=9), "identity", "INVALID_ARGUMENT"),
        (prefixed(b"", size=2**32 - 1), "identity", "RESOURCE_EXHAUSTED"),
        (prefixed(b"x", flag=1), "snappy", "UNIMPLEMENTED"),
        (prefixed(b"not gzip", flag=1), "gzip", "INVALID_ARGUMENT"),
        (prefixed(gzip.compress(b"cut short", mtime=0)[:-9], flag=1), "gzip", "INVALID_ARGUMENT"),
    ],
    ids=["missing", "cut short", "huge", "unknown compression", "damaged gzip", "short gzip"],
)
def test_a_malformed_request_is_refused(server, data, encoding, code):
    with Bare(server.address) as client:
        stream = client.start("Echo", ("grpc-encoding", encoding))
        client.h2.send_data(stream, data, end_stream=True)
        assert client.ending(stream) == code


def test_an_unknown_method_is_refused_before_any_request(server):
    with Bare(server.address) as client:
        assert client.ending(client.start("Missing")) == "UNIMPLEMENTED"


def test_a_client_that_takes_no_replies_is_stopped_and_can_go_on(server):
    request = prefixed(bytes(995))
    with Bare(server.address) as client:
        stream = client.start("Stream")
        sent = client.send(stream, request * 2000)
        assert sent < 200_000
        client.h2.increment_flow_control_window(MIB)
        client.h2.increment_flow_control_window(MIB, stream)
        client.h2.end_stream(stream)
        client.ending(stream)
        replies = b"".join(event.data for event in client.seen if isinstance(event, events.DataReceived))
        assert replies == request * (sent // len(request))


def test_replies_do_not_pile_up_behind_a_socket_that_is_not_read(server, channel):
    with Bare(server.address) as client:
        client.h2.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: 2**30})
        client.h2.increment_flow_control_window(2**30)
        client.send(client.start("Inflate"), prefixed(b"") * 3000)
        client.socket.sendall(client.h2.data_to_send())
        before = 0
        while before == 0 or before != server.inflated:
            before = server.inflated
            channel.unary_unary("/Test/Echo")(b"", timeout=30)
        assert server.inflated < 500
        while server.inflated == before:
            client.receive()


def test_a_burst_of_calls_is_taken_a_few_at_a_turn_so_that_other_clients_get_theirs(server):
    with Bare(server.address) as client:
        client.settle()
        for _ in range(300):
            client.h2.send_data(client.start("Count"), prefixed(bytes(200)), end_stream=True)
        client.settle().settle()
        counts = [event.data[-1] for event in client.seen if isinstance(event, events.DataReceived)]
        assert len(counts) == 300
        assert max(counts) < 50


def test_half_sent_messages_cannot_fill_the_memory(server):
    with Bare(server.address) as client:
        streams = [client.start("Echo") for _ in range(9)]
        for stream in streams:
            client.send(stream, prefixed(bytes(MIB - 100), size=MIB))
            client.settle()
        assert client.ending(streams[-1]) == "RESOURCE_EXHAUSTED"
        assert not any(map(client.status, streams[:-1]))


def test_garbage_ends_at_most_its_own_connection(server, channel):
    rng, client = random.Random(0), Bare(server.address)
    for method in ("Stream", "Echo", "Missing", "Refuse", "Stream"):
        client.h2.send_data(stream := client.start(method), prefixed(b"hello") * 2, end_stream=method == "Echo")
    client.h2.reset_stream(stream)
    good = client.h2.data_to_send()
    client.h2.close_connection()
    goodbye = client.h2.data_to_send()
    client.socket.close()
    for _ in range(400):
        data = bytearray(good + rng.choice([b"", goodbye]))
        for _ in range(rng.randrange(3)):
            data[rng.randrange(len(data))] = rng.choice([rng.randrange(10), rng.randrange(256)])
        with socket.create_connection(server.address, 30) as connection, suppress(ConnectionError):
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(MIB):
                pass
    assert channel.unary_unary("/Test/Echo")(b"on", timeout=30) == b"on"


def test_a_closed_connection_is_freed_without_the_garbage_collector(server, channel):
    def links():
        channel.unary_unary("/Test/Echo")(b"", timeout=30)
        return sum(type(each) is Link for each in gc.get_objects())

    gc.disable()
    try:
        before = links()
        for _ in range(20):
            with Bare(server.address) as client:
                client.send(client.start("Stream", ("grpc-timeout", "1H")), prefixed(b"hello"))
                client.settle()
        assert links() <= before + 1
    finally:
        gc.enable()


def test_a_silent_client_is_pinged_and_dropped_unless_it_answers(monkeypatch):
    monkeypatch.setattr(hosting, "_KEEPALIVE", 0.1)
    bound, stop = queue.Queue(), threading.Event()
    threading.Thread(target=hosting.host, args=[{}, parse_address("0"), bound.put, stop]).start()
    try:
        with Bare(parse_address(bound.get(timeout=30))) as client:
            while sum(isinstance(event, events.PingReceived) for event in client.seen) < 2:
                client.receive()
            while client.socket.recv(MIB):
                pass
    finally:
        stop.set()


def test_our_channel_takes_a_flood_in_small_lots_since_a_writer_waits_for_each(server):
    with Channel(server.address) as channel:
        channel.connect(30)
        channel.start("/Test/Chatter")
        channel.write(b"", last=True)
        assert server.chattered.wait(30)
        lots = []
        while sum(lots) < 1000:
            lots.append(len(channel.arrived()))
        assert max(lots) < 200


def test_our_channel_carries_large_messages_to_and_from_grpcio():
    methods = {"Echo": grpc.unary_unary_rpc_method_handler(lambda request, _: request)}
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("Test", methods)])
    address = parse_address(str(server.add_insecure_port("127.0.0.1:0")))
    server.start()
    with Channel(address) as channel:
        channel.connect(30)
        for size in (0, 3 * MIB, *[5000] * 50):
            message = random.Random(size).randbytes(size)
            assert channel.call("/Test/Echo", message, 30) == message
    server.stop(0).wait()
