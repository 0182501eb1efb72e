"""torch's process-wide switches, set for the length of a run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from robopg.learn.run import Run

_WORTH_BFLOAT16 = 128
"""Narrower layers spend more on converting than they save."""
_WORTH_ONEDNN = 2**21
"""Multiplications in a layer's product. Each call of oneDNN first takes some 12 µs."""


def hidden_precision(run: Run) -> torch.dtype:
    """`auto` is bfloat16 on a processor with instructions for it; on others it is slower than float32.

    An on-policy run spends its time acting on few observations, which bfloat16 slows.
    """
    if run.precision != "auto":
        return getattr(torch, run.precision)
    has = torch.cpu.get_capabilities()
    quicker = (has.get("avx512_bf16") or has.get("amx_bf16")) and max(run.hidden) >= _WORTH_BFLOAT16
    return torch.bfloat16 if run.device == "cpu" and quicker and not run.on_policy else torch.float32


def become_learner(threads: int) -> None:
    """For a thread that runs updates: both switches are the calling thread's own."""
    torch.get_num_threads()  # torch sets a new thread's count on first use, which would undo the next line
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Adam's averages decay into denormals, which are slow


@contextmanager
def tuned_torch(run: Run) -> Iterator[int]:
    """Gives the number of cores that torch would have used, which `OMP_NUM_THREADS` can lower.

    Permitting bf16 is torch's only way to hand float32 products to oneDNN, which on AMD processors is twice as fast
    as the default. Most processors then still compute in float32. Where one does not, the permission is withdrawn.
    """
    products: Any = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = torch.get_num_threads(), products.fp32_precision
    flushing = sys.float_info.min / 2 == 0  # torch cannot be asked
    become_learner(1)  # idle workers of this thread would spin, and take the others' cores
    products.fp32_precision = "bf16"
    fine = torch.full((2, 256, 256), 1 + 2**-12)  # bf16 would round this to 1
    exact = torch.equal(fine @ torch.eye(256).expand(2, -1, -1), fine)
    if not exact or run.batch * max(run.hidden) ** 2 < _WORTH_ONEDNN:
        products.fp32_precision = before[1]
    try:
        yield before[0]
    finally:
        torch.set_num_threads(before[0])
        torch.set_flush_denormal(flushing)
        products.fp32_precision = before[1]
