"""`robopg rank`: which policy to run on the logged arm, and how far to trust that answer."""

from typing import Annotated

import numpy as np
from pydantic import Field, InstanceOf

from robopg.arm import Arm, ArmSource, Box, load_arm
from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.logs import MappingSource
from robopg.logs.opening import Paths, as_paths
from robopg.meter import Meter, parts
from robopg.offline.attempts import episodes_of
from robopg.offline.evidence import commanded, of_arm
from robopg.offline.fitting import Fit, Interval, summarised
from robopg.offline.identification import identify
from robopg.offline.trials import Outcomes, Trials, all_outcomes
from robopg.policy import Policy
from robopg.settings import Settings

ARMS = 16
_DRAWS = 4000
_MOST_POLICIES, _MOST_EPISODES = 1000, 4096
_MOST_REGRET, _MOST_SPREAD = 0.1, 0.3
"""Over the plausible arms: by how much another policy may beat the first, and how much the first's success may vary."""


class Prediction(Settings):
    policy: str
    success_rate: float
    success_interval: Interval
    mean_return: float
    return_interval: Interval
    fault_rate: float
    """The share of the episodes that a driver would stop, as the arm strays from its command. They count as failed."""
    may_be_best: bool
    """Whether the 90% interval of its gap in success to the first includes zero."""
    passes: bool | None
    """Whether its whole interval of success is at or above the threshold."""


class Ranking(Settings):
    ranking: tuple[Prediction, ...]
    """By success, and then by return."""
    fit_too_poor: bool
    """Whether the first policy, or its success, depends on which of the arms that fit the logs is the true one."""
    passed: bool | None
    """Whether every policy passes."""
    threshold: float | None
    episodes: int
    logged_goals: bool
    heldout_rms_before: float
    heldout_rms_after: float
    notes: tuple[str, ...]
    fit: Annotated[InstanceOf[Fit], Field(exclude=True, repr=False)]


def rank(
    policies: Paths,
    logs: Paths,
    arm: ArmSource,
    *,
    mapping: MappingSource = None,
    threshold: float | None = None,
    episodes: int = 128,
    seed: int = 0,
    cluster: str | None = None,
    insecure: bool = False,
    progress: Meter | None = None,
) -> Ranking:
    """Predict what each policy would do on the logged arm, driven with the arm file `arm`.

    `episodes` is the most starts and goals to use. `cluster` is a Dask scheduler's address, to run the candidates on.
    Off loopback that takes TLS, or else `insecure`.
    """
    arm, names = load_arm(arm), list(map(str, as_paths(policies)))
    reading, fitting, trying = parts(progress, [1, 10, len(names)])
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"threshold is a success rate from 0 to 1, such as 0.9; got {threshold:g}.")
    if not (1 <= len(names) <= _MOST_POLICIES and 1 <= episodes <= _MOST_EPISODES and seed >= 0):
        raise InputError(
            f"rank takes 1 to {_MOST_POLICIES} policies, 1 to {_MOST_EPISODES} episodes, and a seed from 0."
        )
    if cluster is not None:
        from robopg.cluster import scheduler_url

        scheduler_url(cluster, insecure)  # a wrong one is found out before the fit
    files, boxes = zip(*(_checked(name, arm) for name in names), strict=True)
    recordings = of_arm(logs, mapping, arm, reading)
    usable, notes = commanded(recordings, arm)
    starts, goals, logged = episodes_of(recordings, arm, episodes, seed)
    inside = np.array([box.contains(goals) for box in boxes])
    if logged and not inside.any():
        raise InputError(
            f"No logged goal, such as {goals[0].round(3).tolist()} m, is in a region that a policy was trained on. "
            "Check the goal's unit and base in the mapping, or leave it out to use the task's own."
        )
    found = identify(usable, arm, fitting)
    fit = summarised(found, notes)
    trials = Trials(arm, found.plausible_arms(ARMS, np.random.default_rng([seed, 2])), starts, goals, seed)
    predictions, too_poor = predicted(names, all_outcomes(files, trials, cluster, trying, insecure), threshold, seed)
    notes = list(fit.notes)
    if too_poor:
        notes.insert(
            0,
            "The fit is too poor to tell which policy is best, or how good. Record more with: robopg drive --excite",
        )
    if not logged:
        notes.append("The logs have no goals that stand still, so the task's own were used.")
    notes += [
        f"{name} was not trained where {outside} of the goals lie. A driver refuses those, so they count as failed."
        for name, outside in zip(names, (~inside).sum(axis=1), strict=True)
        if outside
    ]
    return Ranking(
        ranking=predictions,
        fit_too_poor=too_poor,
        passed=None if threshold is None else all(each.passes for each in predictions),
        threshold=threshold,
        episodes=len(goals),
        logged_goals=logged,
        heldout_rms_before=fit.heldout_rms_before,
        heldout_rms_after=fit.heldout_rms_after,
        notes=tuple(notes),
        fit=fit,
    )


def _checked(name: str, arm: Arm) -> tuple[bytes, Box]:
    """The policy's file, and where it takes goals."""
    policy = Policy(name)
    try:
        _, task = policy.contract.driven_section()
        if task.name not in ("reach", "reach-anywhere"):
            raise InputError(f"rank is for reach, and this policy's task is {task.name}. Use fit, and then eval --arm.")
        policy.contract.on_arm(arm)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return policy.path.read_bytes(), task.box


def predicted(
    names: list[str], results: list[Outcomes], threshold: float | None, seed: int
) -> tuple[tuple[Prediction, ...], bool]:
    """In order, and whether the fit is too poor to trust it."""
    success, returns, faults = (np.array(part, float) for part in zip(*results, strict=True))
    rng, (_, arms, goals) = np.random.default_rng([seed, 3]), success.shape
    # A Bayesian bootstrap over the goals, with half a success and half a failure more (Jeffreys's prior), so that a few
    # goals that all succeed do not pass for certainty. To that comes the deviation of one arm of the ensemble.
    weights, arm = rng.dirichlet([*np.ones(goals), 0.5, 0.5], _DRAWS).T, rng.integers(arms, size=_DRAWS)

    def drawn(values: Floats, unseen: Floats) -> Floats:
        by_arm = values.mean(axis=2) - values.mean(axis=(1, 2))[:, None]
        return np.hstack([values.mean(axis=1), unseen]) @ weights + by_arm[:, arm]

    extremes = np.column_stack([returns.min(axis=(1, 2)), returns.max(axis=(1, 2))])
    rates, totals = drawn(success, np.tile([0, 1], (len(names), 1))).clip(0, 1), drawn(returns, extremes)
    rate, total = success.mean(axis=(1, 2)), returns.mean(axis=(1, 2))
    order = np.lexsort((-total, -rate))
    rivals = np.quantile(rates[order[0]] - rates, 0.05, axis=1) <= 0
    first = success[order[0]].mean(axis=1)
    regret, spread = (
        np.quantile(success.mean(axis=2).max(axis=0) - first, 0.9),
        np.ptp(np.quantile(first, [0.05, 0.95])),
    )
    too_poor = bool(regret > _MOST_REGRET or spread > _MOST_SPREAD)
    predictions = []
    for index in order:
        interval = _interval(rates[index], rate[index])
        prediction = Prediction(
            policy=names[index],
            success_rate=rate[index],
            success_interval=interval,
            mean_return=total[index],
            return_interval=_interval(totals[index], total[index]),
            fault_rate=faults[index].mean(),
            may_be_best=bool(rivals[index]),
            passes=None if threshold is None else interval[0] >= threshold,
        )
        predictions.append(prediction)
    return tuple(predictions), too_poor


def _interval(draws: Floats, mean: float) -> Interval:
    low, high = np.quantile(draws, [0.05, 0.95])
    return float(min(low, mean)), float(max(high, mean))
