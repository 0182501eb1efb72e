"""The gRPC server. It keeps no control state, so any replica can answer any tick."""

from robopg.serve.server import DEFAULT_ADDRESS, serve

__all__ = ["DEFAULT_ADDRESS", "serve"]
