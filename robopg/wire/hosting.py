"""Hosting gRPC services on one event loop, with health and reflection."""

import asyncio
import socket
import threading
from collections.abc import Callable

import uvloop

from robopg.wire.address import Address
from robopg.wire.listen import listening
from robopg.wire.rpc.connection import Connection
from robopg.wire.rpc.health import Health
from robopg.wire.rpc.methods import Services
from robopg.wire.rpc.reflection import reflection_service
from robopg.wire.rpc.status import Code, Status

_STOP_CHECK = 0.1
_GRACE = 0.1
"""How long the calls that are open at a stop have to finish, s."""
_KEEPALIVE = 20.0
"""From one look for clients that have vanished to the next, s."""


def host(services: Services, address: Address, ready: Callable[[str], None] | None, stop: threading.Event) -> None:
    """Answer until `stop` is set. `ready` is called with the bound address."""
    with listening(address) as (listener, bound):
        uvloop.run(_run(services, listener, lambda: ready and ready(str(bound)), stop))


async def _run(services: Services, listener: socket.socket, ready: Callable[[], object], stop: threading.Event) -> None:
    health = Health(services)
    services = {**services, **health.service}
    services |= reflection_service(services)
    paths = {f"/{service}/{name}".encode(): it for service, methods in services.items() for name, it in methods.items()}
    connections: set[Connection] = set()
    server = await asyncio.get_running_loop().create_server(
        lambda: Connection(paths, connections), sock=listener, backlog=socket.SOMAXCONN
    )
    watch = asyncio.create_task(_drop_the_vanished(connections))
    try:
        ready()
        while not stop.is_set():
            await asyncio.sleep(_STOP_CHECK)
    finally:
        watch.cancel()
        server.close()
        health.stop_serving()
        if any(connection.calls for connection in connections):
            await asyncio.sleep(_GRACE)
        for connection in list(connections):
            for call in list(connection.calls.values()):
                call.end(Status(Code.UNAVAILABLE, "The server is stopping."))
            connection.close()


async def _drop_the_vanished(connections: set[Connection]) -> None:
    while True:
        await asyncio.sleep(_KEEPALIVE)
        for connection in list(connections):
            connection.check_alive()
