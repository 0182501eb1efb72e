"""Train a robot arm's policy, export it, serve it over gRPC and drive the arm behind a safety envelope."""

import os

__version__ = "0.1.0"

# ONNX Runtime sends telemetry unless this is set before its first import. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
