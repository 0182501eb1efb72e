"""The whole check of a contract against the environment that its model was trained in."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from robopg.adopting.mapping import Mapping
from robopg.adopting.same_actions import Pushes
from robopg.adopting.same_arm import arm_problems, idle_problems
from robopg.adopting.same_observation import observation_problems
from robopg.adopting.trials import Trials
from robopg.control.spec import GOAL
from robopg.control.task import length
from robopg.policy import Policy
from robopg.simulate.environments import gymnasium_environments

_EPISODES, _MORE_GOALS = 20, 100
_PERIOD_ERROR, _BEYOND_THE_GOALS = 0.01, 0.15


class Findings(NamedTuple):
    problems: list[str]
    distance: float | None = None
    """The median from the goal at the end of the adopted policy's episodes in that environment, m."""


def check(env: str, mapping: Mapping, policy: Policy, squashed: bool) -> Findings:
    """Each stage rests on those before it, and so waits until they hold."""
    envs: Any = gymnasium_environments(env, 1)
    with closing(envs):
        trials = Trials(envs.envs[0], mapping)
        trials.reset()
        trials.step(np.zeros(mapping.action.size))
        if abs((period := trials.periods[0]) / mapping.spec.period - 1) > _PERIOD_ERROR:
            rate = f": set rate = {1 / period:.4g}" if period > 0 else ""
            return Findings([f"A step of the environment takes {period:.4g} s, not {mapping.spec.period:.4g}{rate}."])
        pushes = Pushes(trials)
        if problems := [*arm_problems(trials)]:
            return Findings(problems)
        first, last = np.transpose([_episode(trials, policy) for _ in range(_EPISODES)])
        _roam(trials)
    problems = [*pushes.problems(), *idle_problems(trials), *observation_problems(trials)]
    problems += [*_range_problems(trials, policy, squashed), *_goal_problems(trials)]
    if not mapping.task.judged:
        return Findings(problems)
    # Going to the middle of the goals, as a policy that cannot see them does, may halve the distance too.
    goals = trials.column(GOAL)[:, :3]
    blind = np.minimum(first, np.median(length(goals - goals.mean(axis=0))))
    if not problems and np.mean(last <= np.maximum(blind / 2, mapping.task.tolerance)) < 0.5:
        problems.append(
            f"The mapping holds, but in its own environment the policy ends {np.median(last):.3f} m from its goal, and "
            f"{np.median(blind):.3f} m takes no skill. Was it trained behind a normaliser that the contract lacks?"
        )
    return Findings(problems, float(np.median(last)))


def _episode(trials: Trials, policy: Policy) -> tuple[float, float]:
    """On our observation. Gives the first and the last distance from the goal."""
    mapping, task, first = trials.mapping, trials.mapping.task, trials.reset()
    for _ in range(round(task.duration / mapping.spec.period)):
        action = policy(trials.ours[-1][None, : mapping.spec.observation_size].astype(np.float32))[0]
        if not trials.fallen:
            trials.step(mapping.action.theirs(np.nan_to_num(action).astype(float)))
    before, after = (float(task.distance(it[task.subject], it[GOAL])) for it in (first, trials.truths[-1]))
    return before, after


def _roam(trials: Trials) -> None:
    """Many more goals, and actions from all over their range, which show a clip that gentle ones never meet."""
    rng, (low, high) = np.random.default_rng(0), np.nan_to_num(trials.bounds, posinf=1, neginf=-1)
    for episode in range(_MORE_GOALS):
        trials.reset()
        for action in rng.uniform(low, high, (3 * (episode % 10 == 0), len(low))).repeat(4, axis=0):
            if not trials.fallen:
                trials.step(action)


def _range_problems(trials: Trials, policy: Policy, squashed: bool) -> Iterator[str]:
    """Trainers clip or stretch an action on its way to the environment, and their exports leave that out."""
    action, bounds = trials.mapping.action, trials.bounds
    written = (bounds[:, 0] if (bounds == bounds[:, :1]).all() else bounds).round(6).tolist()
    stretch = action.stretch if action.stretch is not None else np.array([[-1.0], [1.0]])
    if (
        (squashed or action.stretch is not None)
        and np.isfinite(bounds).all()
        and not np.allclose(stretch, bounds, 1e-4)
    ):
        yield f"The model gives actions within ±1, and the environment takes others: set action.stretch = {written}."
        return
    seen = np.array(trials.ours)[::10, : trials.mapping.spec.observation_size]
    wild = seen.mean(axis=0) + 30 * (seen - seen.mean(axis=0))
    actions = action.theirs(policy(np.vstack([seen, wild]).astype(np.float32)).astype(float))
    if not np.allclose(actions, actions.clip(*bounds), 1e-4, 1e-4):
        yield f"The model's actions can leave the environment's range: set action.clip = {written}."


def _goal_problems(trials: Trials) -> Iterator[str]:
    task, goals = trials.mapping.task, trials.column(GOAL)[:, :3]
    low, high = goals.min(axis=0), goals.max(axis=0)
    beyond = np.maximum(low - task.box.low, task.box.high - high) - _BEYOND_THE_GOALS * (high - low) - task.tolerance
    if beyond[: 2 if task.subject == "part" and not task.airborne else 3].max() > 0:
        yield (
            "goal_box has goals that the model never met: the environment's lie from "
            f"{low.round(3).tolist()} to {high.round(3).tolist()} in the base frame."
        )
