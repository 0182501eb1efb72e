"""One job in progress: what the policy is told of it, and how it stands by the measurements."""

import math
from collections import deque
from contextlib import suppress

import numpy as np

from robopg.arrays import Floats
from robopg.bus import Reading
from robopg.control.goals import APART
from robopg.control.spec import GOAL, GRIPPER, PART, POSTURE
from robopg.control.state import Input
from robopg.control.task import length
from robopg.control.ways import Guide
from robopg.drive.checked_policy import CheckedPolicy
from robopg.drive.feeds import Feeds, Sighting
from robopg.drive.jobs import Job, Outcome
from robopg.errors import InputError

_SETTLING = 3
"""A job that may end early must stay at its goal this many times `rest_time`: the arm first meets the tolerance at its
very edge."""
_ABANDONED = 2.0
"""A job that follows a goal ends once that has not been fed for this long, s."""
_JUMP = 4
"""A goal that moves this many times as fast as any in training has jumped."""


class Attempt:
    def __init__(self, job: Job, checked: CheckedPolicy, feeds: Feeds, now: float) -> None:
        self.job, self.start, self.distance = job, now, float("nan")
        self._checked, self._task, self._feeds, self._fed = checked, checked.task, feeds, checked.spec.fed
        self._away, self._tick = now, checked.arm.tick
        self._squares: deque[float] = deque(maxlen=round(self._task.rest_time / self._tick) + 1)
        self._guide: Guide | None = None
        self._last: dict[str, Input] | None = None
        """The inputs of the last decision."""
        self.jumped = False
        """Whether the goal has since then. Its past then says nothing of where it is going."""
        if not self._task.box.contains(job.goal[:3]):
            job.cancel("The goal is outside the region that the policy's new version was trained on.")
            return
        part = self._sighting(PART, now) if job.rng and self._task.subject == "part" else None
        if job.rng and part and length(job.goal[:2] - part.value[:2]) < APART:
            with suppress(InputError):  # the box has no other place
                job.goal = checked.goals.draw(1, job.rng, part.value[None])[0]
        still = POSTURE in checked.spec.inputs and not self._task.goal_speed
        if still and not checked.goals.postures.best(job.goal[None])[1].all():
            job.cancel("The goal is out of reach within the limits now in force.")

    def inputs(self, now: float, reading: Reading) -> dict[str, Input] | str:
        """For one decision; or else why the arm must hold."""
        at_once = np.zeros(1)
        inputs = {GOAL: Input(self.job.goal[None], at_once)}
        for name, each in self._fed.items():
            if (sighting := self._sighting(name, now)) is None:
                return f"The input {name} has not been fed."
            if (age := max(0.0, now - sighting.time)) > (each.max_age or math.inf):
                return f"The input {name} is older than {each.max_age:g} s."
            inputs[name] = Input(sighting.value[None], np.array([age]))
        if whereabouts := self._checked.whereabouts:
            part, kinematics = inputs[PART].value[0], self._checked.step.kinematics
            if problem := whereabouts.astray(part) or (
                self._last is None and whereabouts.beneath(part, kinematics.tool(reading.position))
            ):
                return problem
        if POSTURE in self._checked.spec.inputs:
            inputs[POSTURE] = Input(self._posture(reading.position[None], inputs[GOAL].value), at_once)
        if GRIPPER in self._checked.spec.inputs:
            inputs[GRIPPER] = Input(np.array([[reading.grip or 0.0]]), at_once)
        if self._last and self._task.goal_speed:
            goal, last, period = inputs[GOAL], self._last[GOAL], self._checked.spec.period
            time = max(period, period + last.age[0] - goal.age[0])
            self.jumped = bool(self._task.distance(goal.value[0], last.value[0]) > _JUMP * self._task.goal_speed * time)
        self._last = inputs
        return inputs

    def outcome(self, now: float, reading: Reading, fresh: bool) -> Outcome | None:
        """None while it goes on."""
        task, job = self._task, self.job
        if job.cancelled:
            return Outcome.CANCELLED
        followed = self._followed()
        if task.goal_speed and (sighting := self._sighting(GOAL, now)):
            job.goal = sighting.value
        subject, seen = self._subject(now, reading)
        self.distance = float(task.distance(subject, job.goal))
        if task.goal_speed:
            self._squares.append(self.distance**2)
        if not (fresh and seen and task.arrived(subject, job.goal, reading.velocity)):
            self._away = now
        there = now - self._away
        if followed:
            if now - followed.time < _ABANDONED:
                return None
            return Outcome.REACHED if there else Outcome.TIMED_OUT
        if now - self.start >= task.duration - self._tick / 2:
            met = math.sqrt(np.mean(self._squares)) <= task.tolerance if task.goal_speed else there > task.rest_time
            return (Outcome.REACHED if met else Outcome.TIMED_OUT) if task.judged else Outcome.FINISHED
        return Outcome.REACHED if task.judged and not job.episode and there > _SETTLING * task.rest_time else None

    def _posture(self, position: Floats, goal: Floats) -> Floats:
        if self._guide:
            self._guide.follow(position, goal)
        else:
            checked = self._checked
            self._guide = Guide(checked.goals.postures, position, goal, checked.spec.period, self._task.goal_speed > 0)
        return self._guide.posture

    def _subject(self, now: float, reading: Reading) -> tuple[Floats, bool]:
        """And whether that may be judged by. A part that is hidden for a moment is taken to be where it was."""
        if self._task.subject == "tool":
            return self._checked.step.kinematics.pose(reading.position), True
        if (part := self._sighting(PART, now)) is None:
            return np.full(3, np.nan), False
        return part.value, now - part.time <= (
            _ABANDONED / 2 if self.job.episode else self._fed[PART].max_age or np.inf
        )

    def _followed(self) -> Sighting | None:
        """The goal, if it has been fed for this job."""
        if self.job.episode or not self._task.goal_speed:
            return None
        sighting = self._feeds.latest(GOAL, self._task.goal_size)
        return sighting if sighting and sighting.time >= self.start - (self._fed[GOAL].max_age or 0) else None

    def _sighting(self, name: str, now: float) -> Sighting | None:
        if name != GOAL:
            return self._feeds.latest(name, self._fed[name].size)
        if course := self.job.course:
            return Sighting(course.at(np.array([(now - self.start) * self._checked.speed]))[0, 0], now)
        return self._followed() or Sighting(self.job.goal, now)
