"""Goals on their way to the control loop, and what became of them."""

import threading
from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from itertools import cycle, islice

import numpy as np
from numpy.typing import ArrayLike

from robopg.arrays import Floats
from robopg.control.goals import Course, Goals
from robopg.errors import InputError, RobopgError

_MOST_WAITING, _MOST_EPISODES, _AT_ONCE = 1000, 100_000, 2000


class Outcome(StrEnum):
    REACHED = "reached"
    TIMED_OUT = "timed out"
    FINISHED = "finished"
    """It has had its time, and only the task's own code could tell whether it succeeded."""
    CANCELLED = "cancelled"
    FAULT = "fault"


class Job:
    """One goal. An episode runs for its whole time and is judged at its end; any other job ends once it has arrived."""

    def __init__(
        self,
        goal: Floats,
        *,
        episode: bool = False,
        course: Course | None = None,
        rng: np.random.Generator | None = None,
    ) -> None:
        """A drawn goal may have a `course` to move along, or an `rng` to draw again with if the part lies on it."""
        self.goal, self.episode, self.course, self.rng = goal, episode, course, rng
        self.outcome: Outcome | None = None
        self.distance: float | None = None
        """From the measured tool point, or the part, to the goal at the end, m. None if the job never started."""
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


def planned(region: Goals, episodes: int | None, goals: Iterable[ArrayLike], seed: int) -> list[Job]:
    points = [region.check(goal) for goal in goals]
    count = (len(points) or 1) if episodes is None else episodes
    if not 0 <= count <= _MOST_EPISODES or seed < 0:
        raise InputError(f"episodes must be 0 to {_MOST_EPISODES:,} and seed 0 or more; got {count} and {seed}.")
    if points or not count:
        return [Job(point, episode=True) for point in islice(cycle(points), count)]
    jobs, rng = [], np.random.default_rng(seed)
    for first in range(0, count, _AT_ONCE):
        size = min(count - first, _AT_ONCE)
        if not region.task.goal_speed:
            jobs += [Job(goal, episode=True, rng=rng) for goal in region.draw(size, rng)]
            continue
        for parts in zip(*region.courses(size, rng), strict=True):
            course = Course(*(part[None] for part in parts))
            jobs.append(Job(course.at(np.zeros(1))[0, 0], episode=True, course=course))
    return jobs


class Jobs:
    """First in, first out, from any thread. Submitted jobs go before the planned episodes."""

    def __init__(self) -> None:
        self.episodes: deque[Job] = deque()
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

    def plan(self, episodes: list[Job]) -> None:
        with self._lock:
            self.episodes.extend(episodes)
            if self._refusal:
                self._drop(*self._refusal)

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
                self._taken = self.episodes.popleft()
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
        for jobs in self._waiting, self.episodes:
            while jobs:
                jobs.popleft().finish(outcome, cause=cause)
