"""The counts of a drive, its events, and its log if it has one."""

import logging
from collections import Counter
from functools import reduce
from operator import or_
from typing import Any

from robopg.control.spec import GOAL
from robopg.drive.attempt import Attempt
from robopg.drive.checked_policy import CheckedPolicy
from robopg.drive.jobs import Outcome
from robopg.drive.states import State
from robopg.events import event
from robopg.logs import Recorder
from robopg.policy.trained_range import TrainedRange
from robopg.wire.metrics import Durations


class Journal:
    def __init__(self, trained: TrainedRange | None = None) -> None:
        self.recorder: Recorder | None = None
        self.episodes = self.ticks = self.missed_ticks = self.faults = self.out_of_range = 0
        self.outcomes: Counter[Outcome] = Counter()
        self.limits: Counter[int] = Counter()
        self.round_trips = Durations()
        self._trained = trained
        self._earlier = 0
        """Episodes in the files before this one. Each file counts its own from 0."""

    @property
    def problem(self) -> str | None:
        return self.recorder.problem if self.recorder else None

    @property
    def reached(self) -> int:
        return self.outcomes[Outcome.REACHED]

    @property
    def episode_in_log(self) -> int:
        return self.episodes - self._earlier

    def tick(self, now: float, **fields: Any) -> None:
        self.ticks += 1
        self.limits[reduce(or_, fields["limits"].tolist())] += 1
        if self.recorder:
            self.recorder.tick(now, **fields)

    def decision(self, now: float, **fields: Any) -> None:
        state, latency = fields["state"], fields["latency"]
        if latency is not None:
            self.round_trips.add(latency)
        if self._trained:
            self.out_of_range += self._trained.excludes(
                state.position[0].tolist(), state.inputs[GOAL].value[0].tolist()
            )
        if self.recorder:
            self.recorder.decision(now, **fields)

    def event(self, now: float, state: State, text: str) -> None:
        self.faults += state is State.FAULT
        level = logging.ERROR if state is State.FAULT else logging.INFO
        event("state", f"{state}: {text}".removesuffix(": "), level, state=state, cause=text)
        if self.recorder:
            self.recorder.event(now, state, text)

    def episode(self, attempt: Attempt, now: float, outcome: Outcome) -> None:
        goal, distance = attempt.job.goal, attempt.distance
        if self.recorder:
            self.recorder.episode(
                self.episode_in_log, start=attempt.start, end=now, goal=goal, distance=distance, outcome=outcome
            )
        event("episode", f"Episode {self.episodes}: {outcome}.", outcome=outcome, goal=goal.tolist(), distance=distance)
        self.episodes += 1
        self.outcomes[outcome] += 1

    def new_policy(self, now: float, checked: CheckedPolicy) -> None:
        """The log goes on in a new file, so that each has one policy, one contract and one set of limits."""
        self._trained, self._earlier, source = checked.trained, self.episodes, checked.source
        if self.recorder:
            self.recorder.start_file(now, arm=checked.arm, contract=source.contract, digest=source.digest)
            self.recorder.event(now, State.WAITING, f"Took {source.name} version {source.version}.")
