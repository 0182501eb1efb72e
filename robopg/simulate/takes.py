"""The first episodes of an evaluation, kept to be looked at."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.evaluation import Score, evaluate

SHOWN, _MOST_SHOWN = 3, 100


class Take(NamedTuple):
    """One episode's true state after each tick: (ticks, ...)."""

    position: Floats
    goal: Floats
    opening: Floats
    part: Floats
    verdict: str


class Takes(NamedTuple):
    score: Score
    """Of all episodes, shown or not."""
    envs: TaskVectorEnv
    episodes: list[Take]


def taken(policy: str | Path, shown: int, **settings: Any) -> Takes:
    """`settings` are those of `evaluate`."""
    if not 1 <= shown <= _MOST_SHOWN:
        raise InputError(f"shown must be 1 to {_MOST_SHOWN}; got {shown}.")
    steps: list[list[Floats]] = []
    found: list[tuple[TaskVectorEnv, list[Take]]] = []

    def witness(envs: TaskVectorEnv, info: dict[str, Any]) -> None:
        if found:
            return
        position, goal, at = envs.ticks.position, envs.ticks.goal, envs.arms.handling
        handled = (at.opening, at.part) if at else (0 * position[..., 0], position[..., :0])
        parts = position, np.broadcast_to(goal, (*position.shape[:2], goal.shape[2])), *handled
        steps.append([part[:shown].copy() for part in parts])
        if info:
            whole = (np.concatenate(part, axis=1) for part in zip(*steps, strict=True))
            found.append((envs, list(map(Take, *whole, _verdicts(info)))))

    return Takes(evaluate(policy, witnesses=[witness], **settings), *found[0])


def _verdicts(info: dict[str, Any]) -> list[str]:
    cases = {"success": info["is_success"], "a driver would have stopped it": info["fault"], "too rough": info["met"]}
    return np.select(list(cases.values()), list(cases), "failure").tolist()
