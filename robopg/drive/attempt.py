"""One job in progress, judged from the measurements."""

import numpy as np

from robopg.arm.kinematics import Kinematics
from robopg.bus import Reading
from robopg.control.task import TaskSpec
from robopg.drive.jobs import Job, Outcome

_SETTLING = 3
"""A job that may end early must stay at its goal this many times `rest_time`: the arm first meets the tolerance at its
very edge."""


class Attempt:
    def __init__(self, job: Job, task: TaskSpec, kinematics: Kinematics, now: float, tick: float) -> None:
        self.job, self.start, self.distance = job, now, float("nan")
        self._task, self._kinematics, self._tick = task, kinematics, tick
        self._away = now

    def outcome(self, now: float, reading: Reading, fresh: bool) -> Outcome | None:
        """None while it goes on."""
        task = self._task
        distance = np.linalg.norm(self._kinematics.tool(reading.position) - self.job.goal)
        self.distance = float(distance)
        if not (fresh and task.arrived(np.asarray(distance), reading.velocity)):
            self._away = now
        if self.job.cancelled:
            return Outcome.CANCELLED
        if now - self.start >= task.duration - self._tick / 2:
            return Outcome.REACHED if now - self._away > task.rest_time else Outcome.TIMED_OUT
        return Outcome.REACHED if not self.job.episode and now - self._away > _SETTLING * task.rest_time else None
