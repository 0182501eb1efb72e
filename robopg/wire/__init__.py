"""The generated messages, their conversion to arrays, gRPC, and the clients."""
