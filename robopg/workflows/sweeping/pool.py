"""Jobs on a cluster whose workers come and go."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from typing import Generic, TypeVar

from distributed import Client, Future, KilledWorker, get_worker

from robopg.cluster import check_versions
from robopg.errors import RobopgError

Task = TypeVar("Task")
Result = TypeVar("Result")

_LOOK_EVERY = 0.1
_SAY_EVERY = 15.0
_TOPIC = "robopg-progress"
_IN_COMPANY = 2
"""Tries of a job before its last, with nothing beside it: the others may have taken its memory or killed its worker."""


class Lost(Exception):
    """A job ended without a result, and might give one another time."""


def tell_share(share: float) -> None:
    """From within a job: how much of it is done."""
    worker = get_worker()
    worker.log_event(_TOPIC, (worker.get_current_task(), share))


class Pool(Generic[Task, Result]):
    """It connects when it has work. Dask itself moves a lost worker's job to another, three times over."""

    def __init__(
        self, work: Callable[[Task], Result], cluster: AbstractContextManager[Client], report: Callable[[str], None]
    ) -> None:
        """`cluster` is from `connected`."""
        self._work, self._cluster, self._report = work, cluster, report
        self._waiting, self._suspects = deque[tuple[Task, int]](), deque[Task]()
        self._running: dict[Future[Result], tuple[Task, int]] = {}
        """Each with the count of its failures."""
        self._threads: dict[str, int] = {}
        self._shares: dict[object, float] = {}
        """By the key of a running job."""
        self._stack = ExitStack()
        self.close = self._stack.close

    def add(self, job: Task) -> None:
        self._waiting.append((job, 0))

    def next(self) -> tuple[Task, Result | Lost]:
        """Waits for any of the jobs that were added."""
        said = time.monotonic()
        try:
            while True:
                self._count_workers()
                for future in [future for future in self._running if future.done()]:
                    if ended := self._ended(future):
                        return ended
                self._hand_out()
                if time.monotonic() - said > _SAY_EVERY and self._running:
                    said, shares = time.monotonic(), [self._shares[future.key] for future in self._running]
                    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
                    self._report(f"{len(shares)} under way, {span} done.")
                time.sleep(_LOOK_EVERY)
        except (OSError, CancelledError) as error:
            raise RobopgError(f"Lost the cluster's scheduler. The same command goes on from here. {error}") from error

    @cached_property
    def _client(self) -> Client:
        client = self._stack.enter_context(self._cluster)
        client.subscribe_topic(_TOPIC, self._heard)
        return client

    def _heard(self, event: tuple[float, tuple[object, float]]) -> None:
        _, (key, share) = event
        if key in self._shares:  # others may use the cluster too
            self._shares[key] = share

    def _count_workers(self) -> None:
        before, self._threads = self._threads, self._client.nthreads()
        if self._threads.keys() - before.keys():
            check_versions(self._client)
        for gone in before.keys() - self._threads.keys():
            self._report(f"The worker at {gone} has gone. What it was running starts again.")
        if self._threads != before:
            room = sum(self._threads.values())
            self._report(f"Running up to {room} at a time." if room else "Waiting for a worker.")

    def _hand_out(self) -> None:
        """No more than can start, since Dask also blames the jobs that were queued on a worker that died."""
        if self._suspects and not self._running and not self._waiting:
            self._submit(self._suspects.popleft(), _IN_COMPANY)
        if all(failures < _IN_COMPANY for _, failures in self._running.values()):
            while self._waiting and len(self._running) < sum(self._threads.values()):
                self._submit(*self._waiting.popleft())

    def _submit(self, job: Task, failures: int) -> None:
        future = self._client.submit(self._work, job, pure=False)
        self._running[future], self._shares[future.key] = (job, failures), 0.0

    def _ended(self, future: "Future[Result]") -> tuple[Task, Result | Lost] | None:
        job, failures = self._running.pop(future)
        del self._shares[future.key]
        try:
            return job, future.result()
        except KilledWorker:
            lost, again = Lost("Each worker that ran it died."), _IN_COMPANY
        except Lost as error:
            lost, again = error, failures + 1
        except (ImportError, RuntimeError) as error:  # as when the scheduler or a worker cannot unpickle the job
            raise RobopgError(f"The cluster cannot run {job}. Has it the same packages as here? {error}") from error
        finally:
            future.release()  # or Dask would keep the result, and work it out again if its worker died
        if failures == _IN_COMPANY:
            return job, lost
        if again == _IN_COMPANY:
            self._suspects.append(job)
        else:
            self._waiting.appendleft((job, again))
        self._report(f"Will try {job} again{', alone' * (again == _IN_COMPANY)}. {lost}")
        return None
