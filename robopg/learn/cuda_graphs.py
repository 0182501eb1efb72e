"""Running jobs on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray

from robopg.learn.tracing import Job, Tensors

_REHEARSALS = 3
"""Plain runs before a capture. They set up cuBLAS and autograd, and give each result its place."""


class CudaGraphs:
    """Each set of jobs as one CUDA graph, which takes one launch in place of some hundreds.

    A graph reads and writes fixed addresses, so a name keeps its first tensor, and new values are copied into that.
    """

    def __init__(self, tensors: Tensors, device: torch.device) -> None:
        self._tensors, self._device = tensors, device
        self._graphs: dict[tuple[Job, ...], torch.cuda.CUDAGraph] = {}
        self._rehearsed: dict[tuple[Job, ...], int] = {}
        self._results: dict[Job, list[str]] = {}

    def give(self, name: str, array: NDArray[Any]) -> None:
        self._keep({name: torch.from_numpy(array)})

    def run(self, *jobs: Job) -> None:
        if jobs not in self._graphs:
            self._rehearsed[jobs] = self._rehearsed.get(jobs, 0) + 1
            if self._rehearsed[jobs] <= _REHEARSALS:
                return self._rehearse(jobs)
            self._graphs[jobs] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graphs[jobs]):  # this only records
                self._apply(jobs)
        return self._graphs[jobs].replay()

    @contextmanager
    def running(self, urgent: Job, *jobs: Job) -> Iterator[Tensors]:
        """Gives the results of `urgent` at once, on the host."""
        self.run(urgent)
        results = {name: self._tensors[name].to("cpu", copy=True) for name in self._results[urgent]}
        self.run(*jobs)  # a launch does not wait for the GPU
        yield results

    def close(self) -> None:
        for by_job in (self._graphs, self._rehearsed, self._results):
            by_job.clear()  # jobs refer to their owner, and that cycle would keep its replay buffer

    def _rehearse(self, jobs: tuple[Job, ...]) -> None:
        """On a side stream, as torch asks of the runs before a capture."""
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            self._apply(jobs)
        torch.cuda.synchronize()

    def _apply(self, jobs: tuple[Job, ...]) -> None:
        for job, changes in [(job, job(self._tensors)) for job in jobs]:
            self._results[job] = list(changes)
            self._keep(changes)

    def _keep(self, changes: Tensors) -> None:
        for name, tensor in changes.items():
            if name not in self._tensors:
                self._tensors[name] = torch.empty_like(tensor, device=self._device)
            self._tensors[name].copy_(tensor)
