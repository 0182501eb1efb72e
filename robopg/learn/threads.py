"""Running jobs on a processor's cores."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import torch
from numpy.typing import NDArray

from robopg.learn.tracing import Job, Tensors, Traced
from robopg.learn.tuning import become_learner

_MOST_JOBS = 3


class Threads:
    """Whole jobs side by side. At these sizes that gains more than sharing each product out among the cores.

    They pass through plain queues, since futures would cost a fortieth of an update.
    """

    def __init__(self, tensors: Tensors, cores: int, wide: bool) -> None:
        """`wide`: whether products are large enough to share out among any cores that are left."""
        self._tensors, self._traced = tensors, cache(Traced)
        self._waiting, self._done = SimpleQueue[Any](), SimpleQueue[Tensors | Exception]()
        self._short_handed = cores <= _MOST_JOBS
        share = min(4, max(1, (cores - 1) // _MOST_JOBS)) if wide else 1
        count = min(_MOST_JOBS, cores - 1)
        self._workers = [Thread(target=self._work, args=[share], name="learner", daemon=True) for _ in range(count)]
        for worker in self._workers:
            worker.start()

    def give(self, name: str, array: NDArray[Any]) -> None:
        self._tensors[name] = torch.from_numpy(array)

    def run(self, *jobs: Job) -> None:
        self._start(jobs)
        self._finish(len(jobs))

    @contextmanager
    def running(self, urgent: Job, *jobs: Job) -> Iterator[Tensors]:
        """Gives the results of `urgent` at once. Those of `jobs` join the tensors at the end."""
        self._start(jobs)
        yield self._traced(urgent)(self._tensors)
        self._finish(len(jobs))

    def close(self) -> None:
        for _ in self._workers:
            self._waiting.put(None)
        for worker in self._workers:
            worker.join()
        self._traced.cache_clear()  # jobs refer to their owner, and that cycle would keep its replay buffer

    def _start(self, jobs: tuple[Job, ...]) -> None:
        for job in jobs:
            self._waiting.put(self._traced(job))

    def _finish(self, count: int) -> None:
        with suppress(Empty):
            while self._short_handed:  # then this thread takes the jobs that no other has begun
                self._done.put(self._waiting.get_nowait()(self._tensors))
        for outcome in [self._done.get() for _ in range(count)]:
            if isinstance(outcome, Exception):
                raise outcome
            self._tensors.update(outcome)

    def _work(self, threads: int) -> None:
        become_learner(threads)
        for job in iter(self._waiting.get, None):
            try:
                self._done.put(job(self._tensors))
            except Exception as error:
                self._done.put(error)
