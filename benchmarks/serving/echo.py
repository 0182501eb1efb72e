"""A grpcio server that sends back what it gets, and prints its address."""

from concurrent.futures import ThreadPoolExecutor

import grpc

if __name__ == "__main__":
    echo: "grpc.RpcMethodHandler[bytes, bytes]" = grpc.stream_stream_rpc_method_handler(lambda requests, _: requests)
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("Echo", {"Echo": echo})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    server.wait_for_termination()
