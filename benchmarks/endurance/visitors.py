"""The clients that come and go. Only the guests behave."""

import random
import socket
import struct
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks.serving.servers import CONTROL
from robopg.wire.address import parse_address
from robopg.wire.credentials import trust
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest, DescribeReply
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.status import Status
from robopg.wire.service import SERVICE

_GUESTS, _STALLERS = 10, 2
STREAMS = 16
"""Of the server's limit: one for each visitor, and a few for those whose leaving it has yet to see."""
_TIMEOUT, _PERIOD = 10.0, 0.02


class Visitor:
    def __init__(self, address: str, certs: Path, requests: Sequence[bytes], seed: int) -> None:
        self._address, self._trust = parse_address(address), trust(certs / "driver", Role.SERVER)
        self._requests, self._rng = requests, random.Random(seed)

    def guest(self) -> None:
        """One episode on the current version. It leaves without a goodbye."""
        with self._channel() as channel:
            digest = DescribeReply.FromString(channel.call(f"/{SERVICE}/Describe", b"", _TIMEOUT)).digest
            channel.start(CONTROL)
            for sequence, request in enumerate(self._requests[: self._rng.randrange(20, 150)], 1):
                channel.write(request + ActRequest(sequence=sequence, policy=digest).SerializeToString())
                reply = ActReply.FromString(channel.read(time.monotonic() + _TIMEOUT) or b"")
                if (reply.sequence, reply.digest) != (sequence, digest) or not reply.action:
                    raise ValueError(f"The reply to {sequence} is wrong.")
                time.sleep(_PERIOD)

    def staller(self) -> None:
        """It sends a burst and reads nothing, while another connection never finishes its handshake."""
        with self._channel() as channel, self._address.connect(_TIMEOUT) as silent:
            silent.sendall(b"\x16\x03\x01"[: self._rng.randrange(4)])
            channel.start(CONTROL)
            for request in self._requests[: self._rng.randrange(150)]:
                channel.write(request)
            time.sleep(self._rng.uniform(1, 7))

    def garbler(self) -> None:
        """Random bytes in place of TLS, of HTTP/2 or of a request; or a request that is too large."""
        noise, kind = self._rng.randbytes(self._rng.randrange(1, 20_000)), self._rng.randrange(4)
        with suppress(OSError, Status):
            if kind < 2:
                with self._address.connect(_TIMEOUT) as plain:
                    plain.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    assert self._trust
                    with self._trust.context.wrap_socket(plain, server_hostname="localhost") if kind else plain as end:
                        end.sendall(noise)
                        time.sleep(0.01)
            else:
                with self._channel() as channel:
                    channel.call(CONTROL, noise if kind == 2 else bytes(2**20 + 1), _TIMEOUT)
        time.sleep(0.05)

    def _channel(self) -> Channel:
        channel = Channel(self._address, self._trust)
        channel.connect(_TIMEOUT)
        return channel


def visit(address: str, certs: Path, requests: Sequence[bytes], seconds: float) -> tuple[dict[str, int], list[str]]:
    """How many visits of each kind there were, and the errors."""
    end, errors = time.monotonic() + seconds, []

    def keep_coming(seed: int, act: Callable[[Visitor], None]) -> list[str]:
        visitor, visits = Visitor(address, certs, requests, seed), []
        while time.monotonic() < end:
            visits.append(act.__name__)
            try:
                act(visitor)
            except (Status, OSError, ValueError) as error:
                errors.append(f"A {act.__name__}: {error!r}")
                time.sleep(1)
        return visits

    acts = [Visitor.guest] * _GUESTS + [Visitor.staller] * _STALLERS + [Visitor.garbler]
    with ThreadPoolExecutor(len(acts)) as threads:
        visits = Counter(kind for each in threads.map(keep_coming, range(len(acts)), acts) for kind in each)
    return dict(visits), errors
