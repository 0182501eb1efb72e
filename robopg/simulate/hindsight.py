"""Hindsight replay (Andrychowicz et al., 2017): an episode again, as if its goal had been a place that it got to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robopg.arrays import Floats, Singles
from robopg.control.spec import GOAL, POSTURE, recalled
from robopg.control.task import length
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.referee import subject_of
from robopg.simulate.task import Moment

_UNMOVED = 0.01
"""The weight of a place that the subject was at from the start. As a goal, it teaches only to leave things alone."""
_BESIDE_THE_BOX = 0.05


class Retold(NamedTuple):
    """(steps, arms, ...), with one observation more."""

    observations: Singles
    actions: Singles
    rewards: Floats


class Hindsight:
    def __init__(self, envs: TaskVectorEnv, times: int, rng: np.random.Generator) -> None:
        self._envs, self._times, self._rng = envs, times, rng
        self._begin()

    def retold(self, action: Singles) -> Iterator[Retold]:
        """Call it after each step. At an episode's end it gives so many times as many episodes."""
        envs = self._envs
        if envs.steps == 0:
            self._begin()
            return
        self._states.append(envs.packed)
        self._moments.append(envs.now)
        self._actions.append(action.copy())
        if envs.steps == envs.episode_steps:
            shape = envs.now.position.shape
            moments = [now._replace(posture=np.broadcast_to(now.posture, shape)) for now in self._moments]
            whole = Moment._make(map(np.array, zip(*moments, strict=True)))
            states, actions = np.array(self._states), np.array(self._actions)
            for _ in range(self._times):
                yield self._one(whole, states, actions)

    def _begin(self) -> None:
        self._states, self._moments = [self._envs.packed], [self._envs.now]
        self._actions: list[Singles] = []

    def _one(self, whole: Moment, states: Floats, actions: Singles) -> Retold:
        envs, task = self._envs, self._envs.task
        reached = subject_of(task, whole)[1:, :, : task.goal_size]
        points = reached[..., :3]
        weights = np.where(length(points - points[:1]) > task.tolerance, 1, _UNMOVED)
        weights *= np.where(length(points - points.clip(task.box.low, task.box.high)) < _BESIDE_THE_BOX, 1, 1e-9)
        step, arm = divmod(
            self._rng.choice(weights.size, envs.num_envs, p=weights.ravel() / weights.sum()), envs.num_envs
        )
        states, wished = states[:, arm], {GOAL: reached[step, arm], POSTURE: whole.position[1:][step, arm]}
        for name, where in envs.control.layout.values.items():
            if (source := recalled(name)[0]) in wished:
                states[..., where] = wished[source]
        rows = Moment._make([0.0, *(part[1:, arm].reshape(weights.size, *part.shape[2:]) for part in whole[1:])])
        rewards = envs.reward(rows._replace(goal=np.tile(wished[GOAL], (len(actions), 1))))
        observations = envs.control.observe(np.ascontiguousarray(states).reshape(-1, states.shape[2]))
        return Retold(observations.reshape(*states.shape[:2], -1), actions[:, arm], rewards.reshape(weights.shape))
