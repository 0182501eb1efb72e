"""Which settings to try next. They depend on the plan and on earlier scores, never on timing."""

import math
from collections import deque
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState

from robopg.workflows.sweeping.plan import Plan
from robopg.workflows.sweeping.results import Trial
from robopg.workflows.sweeping.space import Range

_AT_RANDOM = 10
"""The first trials."""


class Grid:
    def __init__(self, plan: Plan) -> None:
        lists = [values for values in plan.search.values() if isinstance(values, list)]
        self._all = [dict(zip(plan.search, values, strict=True)) for values in product(*lists)]

    def suggest(self, number: int, done: Mapping[int, Trial], known: dict[str, Any] | None) -> dict[str, Any] | None:
        return self._all[number]


class Search:
    """Optuna's tree-structured Parzen estimator. It hears of results in the trials' order, `at_once` trials late."""

    def __init__(self, plan: Plan) -> None:
        level = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # or it announces the study
        self._plan, self._study = plan, optuna.create_study(direction="maximize")
        optuna.logging.set_verbosity(level)
        self._distributions = {name: _distribution(values) for name, values in plan.search.items()}
        self._untold, self._tried = deque[optuna.Trial](), list[dict[str, Any]]()

    def suggest(self, number: int, done: Mapping[int, Trial], known: dict[str, Any] | None) -> dict[str, Any] | None:
        """For each number in turn; None while it must wait. `known` is what an earlier start of the sweep chose."""
        plan, study = self._plan, self._study
        if number >= plan.at_once:
            if number - plan.at_once not in done:
                return None
            study.tell(self._untold.popleft(), _merit(done[number - plan.at_once]))
        seed = int(np.random.default_rng([plan.seeds[0], number]).integers(2**32))
        study.sampler = TPESampler(seed=seed, n_startup_trials=max(1, _AT_RANDOM + 1 - plan.at_once))
        if known:
            study.enqueue_trial(
                {n: v.index(known[n]) if isinstance(v, list) else known[n] for n, v in plan.search.items()}
            )
        asked, at_random = study.ask(self._distributions), RandomSampler(seed)
        while not known and asked.params in self._tried:  # the same seeds would give the same score again
            study.tell(asked, state=TrialState.FAIL)  # which Optuna passes over
            study.sampler = at_random
            asked = study.ask(self._distributions)
        params = asked.params
        self._untold.append(asked)
        self._tried.append(params)
        return {n: v[params[n]] if isinstance(v, list) else params[n] for n, v in plan.search.items()}


def _distribution(values: Range | list[Any]) -> BaseDistribution:
    if isinstance(values, list):
        return CategoricalDistribution(range(len(values)))  # Optuna takes no lists as choices
    if isinstance(values.low, int):
        return IntDistribution(values.low, int(values.high), values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _merit(trial: Trial) -> float:
    """One number in the order of `rank`. The order is all that the estimator uses."""
    if trial.failures or trial.mean_return is None:
        return -math.inf
    return (
        trial.mean_return if trial.success_rate is None else trial.success_rate + 1e-9 * math.asinh(trial.mean_return)
    )
