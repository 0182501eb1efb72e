"""The counts of a drive, and its log if it has one."""

from typing import Any

from robopg.drive.attempt import Attempt
from robopg.drive.jobs import Outcome
from robopg.logs import Recorder


class Journal:
    def __init__(self) -> None:
        self.recorder: Recorder | None = None
        self.episodes = self.reached = self.ticks = self.missed_ticks = 0

    @property
    def problem(self) -> str | None:
        return self.recorder.problem if self.recorder else None

    def tick(self, now: float, **fields: Any) -> None:
        self.ticks += 1
        if self.recorder:
            self.recorder.tick(now, **fields)

    def decision(self, now: float, **fields: Any) -> None:
        if self.recorder:
            self.recorder.decision(now, **fields)

    def event(self, now: float, state: str, text: str) -> None:
        if self.recorder:
            self.recorder.event(now, state, text)

    def episode(self, attempt: Attempt, now: float, outcome: Outcome) -> None:
        if self.recorder:
            goal, distance = attempt.job.goal, attempt.distance
            self.recorder.episode(
                self.episodes, start=attempt.start, end=now, goal=goal, distance=distance, outcome=outcome
            )
        self.episodes += 1
        self.reached += outcome is Outcome.REACHED
