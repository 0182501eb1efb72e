"""The commands behind the figures in the docs: `python -m benchmarks.NAME [--quick] [--json]`."""

import robopg  # noqa: F401  (turns off ONNX Runtime's telemetry, for peers too)
