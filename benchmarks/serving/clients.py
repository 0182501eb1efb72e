"""Ways to call a gRPC method, each the same for every server. A call goes from arrays to arrays, and blocks."""

import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from benchmarks.serving.servers import Endpoint
from robopg.wire.address import parse_address
from robopg.wire.rpc.channel import Channel

Ask = Callable[[Any], Any]
TIMEOUT = 30.0


@contextmanager
def stream(endpoint: Endpoint) -> Iterator[Ask]:
    """One stream, on the channel that robopg's clients use."""
    with Channel(parse_address(endpoint.address), endpoint.trust) as channel:
        channel.connect(TIMEOUT)
        channel.start(endpoint.path)

        def ask(question: Any) -> Any:
            channel.write(endpoint.encode(question))
            return endpoint.decode(channel.read())

        yield ask


@contextmanager
def unary(endpoint: Endpoint) -> Iterator[Ask]:
    """A call for each question, on the same kind of channel."""
    with Channel(parse_address(endpoint.address), endpoint.trust) as channel:
        channel.connect(TIMEOUT)
        yield lambda question: endpoint.decode(channel.call(endpoint.path, endpoint.encode(question), TIMEOUT))


@contextmanager
def grpcio_stream(endpoint: Endpoint) -> Iterator[Ask]:
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    with grpc.insecure_channel(endpoint.address, [("grpc.enable_http_proxy", 0)]) as channel:
        replies = channel.stream_stream(endpoint.path)(iter(requests.get, None))

        def ask(question: Any) -> Any:
            requests.put(endpoint.encode(question))
            return endpoint.decode(next(replies))

        try:
            yield ask
        finally:
            replies.cancel()
            requests.put(None)
