import os

import onnxruntime
import pytest

HAS_GPU = "CUDAExecutionProvider" in onnxruntime.get_available_providers() and os.access("/dev/nvidiactl", os.R_OK)
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs onnxruntime-gpu and an NVIDIA GPU")
