"""Hosting one gRPC service, with health and reflection.

It runs on one event loop. A threaded server answers a lone arm no sooner, and gives up a worker to each open stream.
"""

import asyncio
import threading
from collections.abc import Callable

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from robopg.errors import InputError
from robopg.wire.address import Address, TcpAddress
from robopg.wire.listen import claimed

Ready = Callable[[str], None] | None

_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would share the port in silence, and get some of the arms
    "grpc.max_receive_message_length": 2**20,
    "grpc.http2.max_ping_strikes": 0,  # control loops ping far more often than gRPC allows by default
    "grpc.keepalive_time_ms": 30_000,  # frees the streams of clients that have vanished
}
_STOP_CHECK = 0.1
_GRACE = 0.1


def host(name: str, service: grpc.GenericRpcHandler, address: Address, ready: Ready, stop: threading.Event) -> None:
    """Answer until `stop` is set. `ready` is called with the bound address."""
    with claimed(address) as free:
        asyncio.run(_run(name, service, free, ready, stop))


async def _run(
    name: str, service: grpc.GenericRpcHandler, address: Address, ready: Ready, stop: threading.Event
) -> None:
    server = grpc.aio.server(handlers=[service], options=list(_OPTIONS.items()))
    status = health.aio.HealthServicer()
    await status.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection([name, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        port = server.add_insecure_port(address.target)
    except RuntimeError as error:
        raise InputError(f"Cannot listen on {address}: another program has just taken it.") from error
    await server.start()
    try:
        if ready:
            ready(str(address._replace(port=port) if isinstance(address, TcpAddress) else address))
        while not stop.is_set():
            await asyncio.sleep(_STOP_CHECK)
    finally:
        await status.enter_graceful_shutdown()
        await server.stop(_GRACE)
        # gRPC prints a traceback for each call that the loop's closing cancels, so let them end by themselves.
        if calls := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(calls, timeout=1.0)
