"""The arms that stay for the whole run, from one thread. Each has a connection, and every reply is checked."""

import select
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Any

from benchmarks.serving.load import connected
from benchmarks.serving.servers import Endpoint
from robopg.policy import Policy
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest
from robopg.wire.rpc.channel import Channel
from robopg.wire.rpc.status import Status
from robopg.wire.stream import MOST_UNANSWERED

_LAST_REPLIES = 5.0


@contextmanager
def fleet(endpoint: Endpoint, requests: Sequence[bytes], size: int) -> Iterator[list[Channel]]:
    with ExitStack() as stack:
        yield [connected(endpoint, requests[0], stack) for _ in range(size)]


def run(channels: Sequence[Channel], requests: Sequence[bytes], policy: Policy, seconds: float) -> dict[str, Any]:
    """Their phases are spread evenly. Like a driver, one with two requests unanswered skips the next."""
    spec, _ = policy.contract.arm_section()
    arms = {channel.fileno(): (channel, deque[tuple[int, float]]()) for channel in channels}
    order, gap = list(arms.values()), spec.period / len(channels)
    total, asked, errors = round(seconds / gap), 0, list[str]()
    tenths = Counter[int]()
    """Replies, by their round trip in tenths of a millisecond."""
    with select.epoll() as sockets:
        for number in arms:
            sockets.register(number, select.EPOLLIN)
        start = time.perf_counter()
        while asked < total or any(unanswered for _, unanswered in arms.values()):
            if (now := time.perf_counter() - start) > seconds + _LAST_REPLIES:
                errors.append(f"{sum(len(unanswered) for _, unanswered in arms.values())} replies never came.")
                break
            while asked < min(total, now / gap):
                (channel, unanswered), asked = order[asked % len(order)], asked + 1
                if len(unanswered) < MOST_UNANSWERED:
                    request = requests[(asked // len(order) + asked % len(order)) % len(requests)]
                    channel.write(request + ActRequest(sequence=asked).SerializeToString())
                    unanswered.append((asked, time.perf_counter()))
            for number, _ in sockets.poll(1e-3):
                channel, unanswered = arms[number]
                try:
                    for reply in map(ActReply.FromString, channel.arrived()):
                        sequence, sent = unanswered.popleft()
                        tenths[int((time.perf_counter() - sent) * 1e4)] += 1
                        if (reply.sequence, reply.digest) != (sequence, policy.digest) or not reply.action:
                            errors.append(f"The reply to {sequence} is wrong.")
                except Status as status:
                    errors.append(f"An arm's stream ended: {status}")
                    sockets.unregister(number)
                    del arms[number]
    allowed = (spec.timing.delay - 1) * spec.arm.tick * 1e4
    times = sorted(tenths)
    below = list(accumulate(tenths[each] / tenths.total() for each in times))
    percentiles = {"median": 0.5, "99th": 0.99, "99.9th": 0.999}
    return {
        "errors": errors,
        "count": len(channels),
        "rate_hz": 1 / spec.period,
        "requests": total,
        "skipped": total - tenths.total(),
        "in_time": sum(count for each, count in tenths.items() if each < allowed) / total,
        "round_trip_ms": {
            name: next(each / 10 for each, share in zip(times, below, strict=True) if share >= wanted)
            for name, wanted in percentiles.items()
        }
        | {"worst": times[-1] / 10},
    }
