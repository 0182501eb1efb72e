"""gRPC on the `h2` library: a server on one event loop, and a blocking client.

grpcio hands each message from thread to thread, which takes several times as long as a whole control step. Here, the
thread that reads the socket also answers. The protocol is gRPC's own, as `doc/PROTOCOL-HTTP2.md` in its source has it.
"""
