"""grpcio's quickest server, `grpc.aio` on uvloop. It prints its address, and sends back what it gets."""

from typing import Any

import grpc
import uvloop

PATH = "/Echo/Echo"


async def _echo(_: object, context: Any) -> None:
    while (request := await context.read()) is not grpc.aio.EOF:
        await context.write(request)


async def _serve() -> None:
    methods = {"Echo": grpc.stream_stream_rpc_method_handler(_echo)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Echo", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(_serve())
