"""Running jobs on a processor's cores."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray

from robopg.learn.tracing import Job, Tensors, Traced
from robopg.learn.tuning import become_learner

_MOST_JOBS = 3


class Threads:
    """Whole jobs side by side. At these sizes that gains more than sharing each product out among the cores."""

    def __init__(self, tensors: Tensors, cores: int, wide: bool) -> None:
        """`wide`: whether products are large enough to share out among any cores that are left."""
        self.tensors, self._traced = tensors, cache(Traced)
        self._short_handed = cores <= _MOST_JOBS
        share = min(4, max(1, (cores - 1) // _MOST_JOBS)) if wide else 1
        workers = min(_MOST_JOBS, max(1, cores - 1))
        self._pool = ThreadPoolExecutor(workers, "learner", become_learner, (share,))

    def give(self, name: str, array: NDArray[Any]) -> None:
        self.tensors[name] = torch.from_numpy(array)

    def run(self, *jobs: Job) -> None:
        self._finish(self._start(jobs))

    @contextmanager
    def running(self, urgent: Job, *jobs: Job) -> Iterator[Tensors]:
        started = self._start(jobs)
        yield self._traced(urgent)(self.tensors)
        self._finish(started)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start(self, jobs: tuple[Job, ...]) -> dict[Future[Tensors], Traced]:
        return {self._pool.submit(job, self.tensors): job for job in map(self._traced, jobs)}

    def _finish(self, started: dict[Future[Tensors], Traced]) -> None:
        """Where cores are few, this thread takes the jobs that no other has begun."""
        taken = [job(self.tensors) for future, job in started.items() if self._short_handed and future.cancel()]
        for changes in taken + [future.result() for future in started if not future.cancelled()]:
            self.tensors.update(changes)
