"""Many arms from one thread. Each has a connection and a random phase, and asks on time whatever the server does."""

import random
import select
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from benchmarks.serving.clients import TIMEOUT
from benchmarks.serving.servers import Endpoint
from robopg.errors import RobopgError
from robopg.wire.address import parse_address
from robopg.wire.rpc.channel import Channel
from robopg.wire.stream import MOST_UNANSWERED


class Trial(NamedTuple):
    in_time: float
    """The share of requests that were answered within half a period of when they were due."""
    busy: float
    """The share of its time that the load generator worked. Near 1, it is what limits the fleet."""


class _Arm(NamedTuple):
    channel: Channel
    unanswered: deque[float]
    """When each request was due."""


def load(endpoint: Endpoint, requests: Sequence[bytes], size: int, period: float, seconds: float, seed: int) -> Trial:
    """Requests are encoded beforehand, and replies are not decoded, to spare the generator work."""
    with ExitStack() as stack, select.epoll() as sockets:
        fleet = [_Arm(connected(endpoint, requests[0], stack), deque()) for _ in range(size)]
        by_socket = {arm.channel.fileno(): arm for arm in fleet}
        for number in by_socket:
            sockets.register(number, select.EPOLLIN)
        phases = sorted(random.Random(seed).choices(range(10**6), k=size))
        schedule = deque(
            ((tick + phase / 10**6) * period, arm, requests[(tick + phase) % len(requests)])
            for tick in range(round(seconds / period))
            for phase, arm in zip(phases, fleet, strict=True)
        )
        asked, in_time, waiting, busy = len(schedule), 0, 0, 0.0
        start = time.perf_counter()
        while schedule or waiting:  # it spins: no sleep is fine enough
            now = time.perf_counter() - start
            if now > seconds + TIMEOUT:
                raise RobopgError(f"The server at {endpoint.address} stopped answering.")
            ready = sockets.poll(0)
            if not ready and not (schedule and schedule[0][0] <= now):
                continue
            while schedule and schedule[0][0] <= now:
                due, arm, request = schedule.popleft()
                if len(arm.unanswered) < MOST_UNANSWERED:  # as a driver does; a request that is dropped counts as late
                    arm.channel.write(request)
                    arm.unanswered.append(due)
                    waiting += 1
            for number, _ in ready:
                arm = by_socket[number]
                for _ in arm.channel.arrived():
                    in_time += time.perf_counter() - start - arm.unanswered.popleft() <= period / 2
                    waiting -= 1
            busy += time.perf_counter() - start - now
        return Trial(in_time / asked, busy / (time.perf_counter() - start))


def connected(endpoint: Endpoint, request: bytes, stack: ExitStack) -> Channel:
    channel = stack.enter_context(Channel(parse_address(endpoint.address), endpoint.trust))
    channel.connect(TIMEOUT)
    channel.start(endpoint.path)
    channel.write(request)
    channel.read(time.monotonic() + TIMEOUT)
    return channel
