"""Our server and the echo as functions to time, and the process and stream handling that the peer shares."""

import queue
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc

from benchmarks.peers import peer_environment
from robopg.control.state import ArmState
from robopg.control.step import Decision
from robopg.errors import RobopgError
from robopg.policy import Policy
from robopg.wire.decision import decision_arrays
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest
from robopg.wire.service import SERVICE
from robopg.wire.state import state_message

Decide = Callable[[ArmState], Decision]

_SERVE = "import sys; from robopg.serve import serve; serve(sys.argv[1], '0', ready=lambda at: print(at, flush=True))"


@contextmanager
def ours(policy: Policy) -> Iterator[Decide]:
    with _serving(["-c", _SERVE, policy.path]) as channel, streaming(channel, f"/{SERVICE}/Control") as exchange:
        yield lambda state: decision_arrays(ActReply.FromString(exchange(_request(policy, state))))


@contextmanager
def echo(policy: Policy, state: ArmState) -> Iterator[Callable[[ArmState], bytes]]:
    """The transport alone: one request's bytes there and back, with no encoding."""
    request = _request(policy, state)
    with _serving(["-m", "benchmarks.serving.echo"]) as channel, streaming(channel, "/Echo/Echo") as exchange:
        yield lambda _: exchange(request)


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=peer_environment(), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def connect(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 500)])


@contextmanager
def streaming(channel: grpc.Channel, method: str) -> Iterator[Callable[[bytes], bytes]]:
    """A function that writes to one bidirectional stream, and waits for the reply."""
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    call: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream(method)
    replies = call(iter(requests.get, None))

    def exchange(request: bytes) -> bytes:
        requests.put(request)
        return next(replies)

    try:
        yield exchange
    finally:
        replies.cancel()
        requests.put(None)


@contextmanager
def _serving(arguments: Sequence[str | Path]) -> Iterator[grpc.Channel]:
    """Run a Python server that prints its address."""
    with running([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        if not process.stdout or not (address := process.stdout.readline().strip()):
            raise RobopgError("A server of the benchmark did not start.")
        with connect(address) as channel:
            yield channel


def _request(policy: Policy, state: ArmState) -> bytes:
    return ActRequest(sequence=1, policy=policy.digest, state=state_message(state)).SerializeToString()
