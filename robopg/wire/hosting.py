"""Hosting gRPC services on one event loop, with health and reflection."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable

import uvloop

from robopg.events import event
from robopg.wire.address import Address
from robopg.wire.listen import listening
from robopg.wire.rpc.connection import Connection
from robopg.wire.rpc.doorway import Doorway, Stranger
from robopg.wire.rpc.health import Health
from robopg.wire.rpc.methods import Services
from robopg.wire.rpc.reflection import reflection_service
from robopg.wire.rpc.site import Site
from robopg.wire.rpc.status import Code, Status

LONGEST_DRAIN = 10.0
_BEAT = 0.1
_GRACE = 0.1
"""How long the calls that are open at the very end have to finish, s."""
_KEEPALIVE = 20.0
"""From one look for clients that have vanished to the next, s."""


def host(
    services: Services,
    address: Address,
    ready: Callable[[str], None] | None,
    stop: threading.Event,
    site: Site | None = None,
) -> None:
    """Answer until `stop` is set, and then while the site is busy. `ready` is called with the bound address."""
    site = site or Site()
    with listening(address, anywhere=bool(site.tls or site.insecure)) as (listener, bound):
        uvloop.run(_run(services, site, listener, lambda: ready and ready(str(bound)), stop))


async def _run(
    services: Services, site: Site, listener: socket.socket, ready: Callable[[], object], stop: threading.Event
) -> None:
    health = Health(services)
    services = {**services, **health.service}
    services |= reflection_service(services)
    for service, methods in services.items():
        site.methods |= {f"/{service}/{name}".encode(): method for name, method in methods.items()}
    doorway = site.tls and Doorway(site, site.tls)
    server = await asyncio.get_running_loop().create_server(
        lambda: Stranger(doorway) if doorway else Connection(site), sock=listener, backlog=socket.SOMAXCONN
    )
    watch = asyncio.create_task(_drop_the_vanished(site))

    def shut_the_door() -> None:
        if not site.stopping:
            site.stopping = True
            server.close()
            health.stop_serving()
            if doorway:
                doorway.close()

    try:
        site.last_beat = time.monotonic()
        ready()
        await _beat(site, lambda: not stop.is_set())
        shut_the_door()
        if site.busy():
            event("draining", f"Stopping once no arm is moving, in {LONGEST_DRAIN:g} s at most.")
        deadline = time.monotonic() + LONGEST_DRAIN
        await _beat(site, lambda: site.busy() and time.monotonic() < deadline)
    finally:
        watch.cancel()
        shut_the_door()
        if any(connection.calls for connection in site.connections):
            await asyncio.sleep(_GRACE)
        for connection in list(site.connections):
            for call in list(connection.calls.values()):
                call.end(Status(Code.UNAVAILABLE, "The server is stopping."))
            connection.close()


async def _beat(site: Site, going_on: Callable[[], bool]) -> None:
    while going_on():
        site.last_beat = time.monotonic()
        for chore in site.each_beat:
            chore()
        await asyncio.sleep(_BEAT)


async def _drop_the_vanished(site: Site) -> None:
    while True:
        await asyncio.sleep(_KEEPALIVE)
        for connection in list(site.connections):
            connection.check_alive()
