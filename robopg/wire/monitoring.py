"""Plain HTTP for Prometheus and for probes. It only reads."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Protocol

from prometheus_client import CollectorRegistry, ProcessCollector, core, generate_latest

from robopg.wire.address import parse_address
from robopg.wire.listen import listening
from robopg.wire.metrics import Durations, Metric

_PAUSE, _TIME_ALLOWED, _LONGEST_REQUEST = 0.025, 2.0, 2**14
"""A pause after each connection bounds both the time taken from the arms, and how many can be open."""
_STOP_CHECK = 0.1


class Monitored(Protocol):
    """Called from the endpoint's own thread."""

    def metrics(self) -> Iterable[Metric]: ...

    def healthy(self) -> bool: ...

    def ready(self) -> bool: ...


@contextmanager
def monitoring(subject: Monitored, listen: str) -> Iterator[str]:
    """Gives the bound address."""
    registry, stop = CollectorRegistry(), threading.Event()
    ProcessCollector(registry=registry)
    registry.register(_Collector(subject))
    pages = {
        b"/metrics": lambda: (HTTPStatus.OK, generate_latest(registry)),
        b"/healthz": lambda: _verdict(subject.healthy()),
        b"/readyz": lambda: _verdict(subject.ready()),
    }
    with (
        listening(parse_address(listen), anywhere=True, flag="--metrics") as (listener, bound),
        ThreadPoolExecutor(1, "monitoring") as thread,
    ):
        listener.setblocking(False)
        thread.submit(asyncio.run, _serve(listener, pages, stop))
        try:
            yield str(bound)
        finally:
            stop.set()


Page = tuple[HTTPStatus, bytes]
Pages = Mapping[bytes, Callable[[], Page]]


def _verdict(good: bool) -> Page:
    return (HTTPStatus.OK, b"yes\n") if good else (HTTPStatus.SERVICE_UNAVAILABLE, b"no\n")


async def _serve(listener: socket.socket, pages: Pages, stop: threading.Event) -> None:
    async def accept() -> None:
        async with asyncio.TaskGroup() as answers:
            while True:
                with suppress(OSError):  # out of descriptors, say
                    client, _ = await asyncio.get_running_loop().sock_accept(listener)
                    answers.create_task(_answer(client, pages))
                await asyncio.sleep(_PAUSE)

    accepting = asyncio.create_task(accept())
    while not stop.is_set():
        await asyncio.sleep(_STOP_CHECK)
    accepting.cancel()


async def _answer(client: socket.socket, pages: Pages) -> None:
    loop, request = asyncio.get_running_loop(), b""
    with client, suppress(OSError):  # which a timeout is
        async with asyncio.timeout(_TIME_ALLOWED):
            while b"\n\r\n" not in request:
                request += (more := await loop.sock_recv(client, _LONGEST_REQUEST))
                if not more or len(request) > _LONGEST_REQUEST:
                    return
                await asyncio.sleep(0 if b"\n\r\n" in request else _PAUSE)
            await loop.sock_sendall(client, _response(request, pages))


def _response(request: bytes, pages: Pages) -> bytes:
    method, _, rest = request.partition(b" ")
    page = pages.get(rest.partition(b" ")[0].partition(b"?")[0])
    if method not in (b"GET", b"HEAD"):
        status, body = HTTPStatus.NOT_IMPLEMENTED, b"This only reads.\n"
    else:
        try:
            status, body = page() if page else (HTTPStatus.NOT_FOUND, b"There are /metrics, /healthz and /readyz.\n")
        except Exception:  # the probes must outlive it
            logging.getLogger(__name__).exception("A page failed.")
            status, body = HTTPStatus.INTERNAL_SERVER_ERROR, b""
    head = (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    return head.encode() + (b"" if method == b"HEAD" else body)


class _Collector:
    def __init__(self, subject: Monitored) -> None:
        self._subject = subject

    def collect(self) -> Iterator[core.Metric]:
        for name, text, value, labels in self._subject.metrics():
            if isinstance(value, Durations):
                yield core.HistogramMetricFamily(name, text, value.buckets(), value.total)
                continue
            kind = core.CounterMetricFamily if name.endswith("_total") else core.GaugeMetricFamily
            family = kind(name, text, labels=labels)
            for key, number in value.items() if isinstance(value, Mapping) else [((), value)]:
                family.add_metric(key if isinstance(key, tuple) else [str(key)], number)
            yield family
