"""From trials to runs, and from the runs' outcomes back to trials."""

from collections.abc import Callable
from typing import Any

from robopg import __version__
from robopg.errors import RobopgError
from robopg.workflows.sweeping.folder import Folder
from robopg.workflows.sweeping.job import Delivery, Job
from robopg.workflows.sweeping.plan import Plan
from robopg.workflows.sweeping.pool import Lost, Pool
from robopg.workflows.sweeping.results import Outcome, Trial, in_words
from robopg.workflows.sweeping.search import Grid, Search


class Schedule:
    def __init__(self, plan: Plan, folder: Folder, pool: Pool[Job, Delivery], report: Callable[[str], None]) -> None:
        self._plan, self._folder, self._pool, self._report = plan, folder, pool, report
        self._settings: list[dict[str, Any]] = []
        self._outcomes: dict[int, dict[int, Outcome]] = {}
        self._done: dict[int, Trial] = {}

    def run(self) -> list[Trial]:
        plan, search = self._plan, (Search if self._plan.trials else Grid)(self._plan)
        for number in range(plan.count):
            stored = {seed: outcome for seed in plan.seeds if (outcome := self._folder.outcome(number, seed))}
            known = next((outcome.settings for outcome in stored.values()), None)
            while (settings := search.suggest(number, self._done, known)) is None:
                self._collect()
            self._settings.append(settings)
            self._begin(number, stored)
        while len(self._done) < plan.count:
            self._collect()
        return [self._done[number] for number in range(plan.count)]

    def _begin(self, number: int, stored: dict[int, Outcome]) -> None:
        plan, settings = self._plan, self._settings[number]
        if objection := None if stored else plan.objection(settings):
            self._report(f"Trial {number} ({in_words(settings)}) is impossible: {objection}")
            stored = dict.fromkeys(plan.seeds, Outcome(status="impossible", message=objection))
        for seed in plan.seeds:
            if seed in stored and stored[seed].status != "lost":
                self._note(number, seed, stored[seed])
            else:
                job = Job(
                    number, seed, plan.for_run(settings), plan.loaded_arm, plan.episodes, __version__, plan.own_task
                )
                self._pool.add(job)

    def _collect(self) -> None:
        job, answer = self._pool.next()
        outcome, files = (Outcome(status="lost", message=str(answer)), {}) if isinstance(answer, Lost) else answer
        if outcome.status == "refused":
            raise RobopgError(outcome.message)
        settings = self._settings[job.trial]
        self._folder.store(job.trial, job.seed, outcome.model_copy(update={"settings": settings}), files)
        self._note(job.trial, job.seed, outcome)
        done, runs = sum(map(len, self._outcomes.values())), self._plan.count * len(self._plan.seeds)
        self._report(f"{done} of {runs}, {job} ({in_words(settings)}): {outcome}")

    def _note(self, number: int, seed: int, outcome: Outcome) -> None:
        outcomes = self._outcomes.setdefault(number, {})
        outcomes[seed] = outcome
        if len(outcomes) == len(self._plan.seeds):
            self._done[number] = Trial.of(number, self._settings[number], outcomes)
