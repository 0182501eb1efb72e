"""Goals on their way to the control loop, and what became of them."""

import threading
from collections import deque
from enum import StrEnum

from robopg.arrays import Floats
from robopg.errors import RobopgError

_MOST_WAITING = 1000


class Outcome(StrEnum):
    REACHED = "reached"
    TIMED_OUT = "timed out"
    CANCELLED = "cancelled"
    FAULT = "fault"


class Job:
    """One goal. An episode runs for its whole time and is judged at its end; any other job ends once it has arrived."""

    def __init__(self, goal: Floats, *, episode: bool = False) -> None:
        self.goal, self.episode = goal, episode
        self.outcome: Outcome | None = None
        self.distance: float | None = None
        """From the measured tool point to the goal at the end, m. None if the job never started."""
        self.cause = ""
        """Of a fault or a cancellation."""
        self.cancelled = False
        self._done = threading.Event()

    def cancel(self, cause: str = "") -> None:
        """The arm brakes and holds."""
        self.cancelled = True
        if cause:
            self.cause = cause

    def wait(self, timeout: float | None = None) -> Outcome | None:
        """The outcome, or None if there is none after `timeout` seconds."""
        self._done.wait(timeout)
        return self.outcome

    def finish(self, outcome: Outcome, distance: float | None = None, cause: str = "") -> None:
        self.distance, self.cause, self.outcome = distance, cause, outcome
        self._done.set()


class Jobs:
    """First in, first out, from any thread. Submitted jobs go before the planned episodes."""

    def __init__(self) -> None:
        self.episodes: deque[Floats] = deque()
        self._waiting: deque[Job] = deque()
        self._refusal: tuple[Outcome, str] | None = None
        self._taken: Job | None = None
        self._lock = threading.Lock()

    def submit(self, goal: Floats) -> Job:
        job = Job(goal)
        with self._lock:
            if self._refusal:
                job.finish(self._refusal[0], cause=self._refusal[1])
            elif len(self._waiting) >= _MOST_WAITING:
                raise RobopgError(f"{_MOST_WAITING} goals are waiting already.")
            else:
                self._waiting.append(job)
        return job

    def pending(self) -> bool:
        with self._lock:
            return bool(self._waiting or self.episodes)

    def take(self) -> Job | None:
        with self._lock:
            self._taken = None
            while self._waiting and self._waiting[0].cancelled:
                self._waiting.popleft().finish(Outcome.CANCELLED)
            if self._waiting:
                self._taken = self._waiting.popleft()
            elif self.episodes:
                self._taken = Job(self.episodes.popleft(), episode=True)
            return self._taken

    def cancel(self) -> None:
        with self._lock:
            if self._taken:
                self._taken.cancel()
            self._drop(Outcome.CANCELLED, "")

    def refuse(self, outcome: Outcome, cause: str) -> None:
        """End the jobs that wait and those to come, so that no old goal can move the arm after a reset."""
        with self._lock:
            self._refusal = outcome, cause
            self._drop(outcome, cause)

    def accept(self) -> None:
        with self._lock:
            self._refusal = None

    def _drop(self, outcome: Outcome, cause: str) -> None:
        self.episodes.clear()
        while self._waiting:
            self._waiting.popleft().finish(outcome, cause=cause)
