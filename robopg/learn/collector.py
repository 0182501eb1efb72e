"""Stepping the environment's copies, and counting what they give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from robopg.arrays import Bools, Floats, Singles
from robopg.errors import RobopgError
from robopg.learn.actions import Actions
from robopg.learn.divergence import Diverged
from robopg.learn.rollout import Rollout
from robopg.simulate.environments import Environments


@dataclass
class Tally:
    steps: int = 0
    updates: int = 0
    episodes: int = 0
    returns: float = 0.0
    """Summed over those episodes."""


class Step(NamedTuple):
    reward: Floats
    terminated: Bools
    valid: Bools
    """False for a copy that made no transition: it spent the step on its reset, or the run is over."""


class Collector:
    def __init__(self, envs: Environments, actions: Actions, tally: Tally, last_step: int, seed: int) -> None:
        self.envs, self._actions, self.tally, self._last_step = envs, actions, tally, last_step
        self._idle, self._returns = np.zeros(envs.num_envs, bool), np.zeros(envs.num_envs)
        self._observe(envs.reset(seed=seed)[0])

    @property
    def finished(self) -> bool:
        return self.tally.steps >= self._last_step

    def step(self, action: Singles, *, once: bool = False) -> Step:
        """With `once`, a copy whose episode has ended makes no more transitions."""
        if not np.isfinite(action).all():
            raise Diverged.at(self.tally.steps, "an action is not finite")
        observation, reward, terminated, truncated, _ = self.envs.step(self._actions.for_environment(action))
        self._observe(observation)
        if not np.isfinite(reward).all():
            raise RobopgError(f"The environment gave a reward that is not finite at step {self.tally.steps:,}.")
        valid, ended = ~self._idle, terminated | truncated
        if (left := self._last_step - self.tally.steps) < len(valid):
            valid &= np.cumsum(valid) <= left
        self.tally.steps += int(np.count_nonzero(valid))
        self._returns += reward
        if np.count_nonzero(ended):
            self.tally.episodes += int(np.count_nonzero(ended & valid))
            self.tally.returns += float(self._returns @ (ended & valid))
            self._returns[ended] = 0
        self._idle = ended | self._idle if once else ended
        return Step(reward, terminated, valid)

    def rollouts(self, sample: Callable[[Singles], Singles], horizon: int | None = None) -> Iterator[Rollout | None]:
        """Each of `horizon` steps, or else of one whole episode in each copy. Between its steps, this yields None."""
        while not self.finished:
            observations, actions, steps = [self.observation], [sample(self.observation)], []
            while True:
                steps.append(self.step(actions[-1], once=horizon is None))
                observations.append(self.observation)
                actions.append(sample(self.observation))
                if self.finished or (self._idle.all() if horizon is None else len(steps) == horizon):
                    break
                yield None
            if horizon is None:
                self._observe(self.envs.reset()[0])
                self._idle, self._returns = np.zeros_like(self._idle), np.zeros_like(self._returns)
            reward, terminated, valid = zip(*steps, strict=True)
            parts = observations, actions, np.array(reward, np.float32), terminated, valid
            yield Rollout(*(torch.from_numpy(np.asarray(part)) for part in parts))

    def _observe(self, observation: Floats) -> None:
        self.observation: Singles = observation.astype(np.float32)
        if not np.isfinite(self.observation).all():
            raise RobopgError(f"The environment gave an observation that is not finite at step {self.tally.steps:,}.")
