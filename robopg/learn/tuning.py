"""torch's process-wide switches, set for the length of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


def become_learner(threads: int) -> None:
    """For the thread that runs the updates: both switches are the calling thread's own."""
    torch.get_num_threads()  # torch sets a new thread's count on first use, which would undo the next line
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Adam's averages decay into denormals, which are slow


@contextmanager
def tuned_torch() -> Iterator[None]:
    """Permitting bf16 is torch's only way to hand float32 products to oneDNN, which on AMD processors is twice as fast
    as the default. Most processors then still compute in float32. Where one does not, the permission is withdrawn."""
    products: Any = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = torch.get_num_threads(), products.fp32_precision
    torch.set_num_threads(1)  # for acting: idle workers spin, and would take the learner's cores
    products.fp32_precision = "bf16"
    fine = torch.full((2, 256, 256), 1 + 2**-12)  # bf16 would round this to 1
    if not torch.equal(fine @ torch.eye(256).expand(2, -1, -1), fine):
        products.fp32_precision = before[1]
    try:
        yield
    finally:
        torch.set_num_threads(before[0])
        products.fp32_precision = before[1]
