"""Off-policy training: each step goes into a buffer, and updates draw from it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from robopg.arrays import Singles
from robopg.learn.agent import Agent
from robopg.learn.buffer import ReplayBuffer
from robopg.learn.checkpoint import Arrays
from robopg.learn.collector import Collector
from robopg.learn.divergence import CriticWatch, check_losses
from robopg.learn.learner import Learner
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.hindsight import Hindsight, Retold

_NORMALISER_ROUNDS = 16


class OffPolicy:
    """In each round the copies take one step while the learner updates. Both finish before the next round."""

    def __init__(self, agent: Agent, collector: Collector, rng: np.random.Generator, saved: Arrays, cores: int) -> None:
        self._agent, self._collector, self._rng, self._tally = agent, collector, rng, collector.tally
        run, observations = agent.run, collector.observation.shape[1]
        self._buffer = ReplayBuffer(run.buffer, run.envs, observations, agent.actions.size, run.device)
        self._watch, self.sound = CriticWatch(run.gamma), True
        self._empty_at = 0 if saved else self._tally.steps  # a sweep's checkpoints have no buffer, so warm up again
        if saved:
            self._buffer.restore(saved)
            self._watch.note_reward(float(np.abs(saved["reward"]).max()))
        self._learner = Learner(agent, self._buffer, rng, self._tally.updates, cores)
        self.losses: dict[str, float] = {}

    def rounds(self) -> Iterator[None]:
        collector, run, recent = self._collector, self._agent.run, []
        self._buffer.begin(collector.observation)
        hindsight = None
        if run.reward == "sparse" and run.hindsight and isinstance(collector.envs, TaskVectorEnv):
            hindsight = Hindsight(collector.envs, run.hindsight, self._rng)
        while not collector.finished:
            with self._exploring() as action:
                step = collector.step(action)
                self._watch.note_reward(float(np.abs(step.reward).max()))
            self._buffer.add(action, *step, collector.observation)
            for episode in hindsight.retold(action) if hindsight else ():
                self._store(episode)
            if run.normalise:
                recent.append(collector.observation)
                if len(recent) == _NORMALISER_ROUNDS:
                    self._agent.absorb(np.concatenate(recent))
                    recent.clear()
            yield

    def buffer(self) -> Arrays:
        return self._buffer.contents()

    def close(self) -> None:
        self._learner.close()

    def _store(self, episode: Retold) -> None:
        """Between two real episodes, as one more."""
        no = np.zeros(episode.rewards.shape[1], bool)
        self._watch.note_reward(float(np.abs(episode.rewards).max()))
        self._buffer.begin(episode.observations[0])
        for action, reward, observation in zip(episode.actions, episode.rewards, episode.observations[1:], strict=True):
            self._buffer.add(action, reward, no, ~no, observation)

    @contextmanager
    def _exploring(self) -> Iterator[Singles]:
        run, steps = self._agent.run, self._tally.steps
        if steps < self._empty_at + max(run.warmup, 1):
            yield self._rng.uniform(-1, 1, (run.envs, self._agent.actions.size)).astype(np.float32)
            return
        with self._learner.exploring(self._collector.observation, run.rate_at(steps)) as action:
            yield action
        self.losses, self._tally.updates = self._learner.losses(), self._learner.updates
        check_losses(self.losses, steps)
        self.sound = self._watch.sound(self.losses["loss/critics"], steps)
