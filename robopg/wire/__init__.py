"""The generated messages, their conversion to arrays, and the client."""

import os

# By default gRPC prints a line of its own for each connection that is lost.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
