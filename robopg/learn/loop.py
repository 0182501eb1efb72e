"""What every run does around its trainer: validate, keep the best, and say how far it is."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from typing import Protocol

import numpy as np

from robopg.arrays import Singles
from robopg.learn.checkpoint import Arrays, restore_weights, weights_of
from robopg.learn.collector import Collector, Tally
from robopg.learn.divergence import Diverged
from robopg.learn.header import Header
from robopg.learn.off_policy import OffPolicy
from robopg.learn.on_policy import OnPolicy
from robopg.learn.progress import Progress, Validation
from robopg.learn.workers import Workers
from robopg.simulate.evaluation import score
from robopg.simulate.tasks import TaskSource

SAVED = ("latest", "best", "buffer", "probe")
_PROBES = 2048
_MOST_THREADS = 8
_KEEP_EVERY = 256
"""Rounds from one copy of sound weights to the next."""


class Trainer(Protocol):
    """It changes the agent's weights, and counts in the tally."""

    losses: dict[str, float]
    sound: bool
    """False while the weights may be on their way to diverging."""

    def rounds(self) -> Iterator[None]:
        """Runs to the last step, pausing often, where a snapshot can be taken. The last pause follows all learning."""

    def buffer(self) -> Arrays: ...


class Loop:
    def __init__(
        self,
        header: Header,
        saved: list[Arrays],
        source: TaskSource | None,
        started: float,
        cores: int,
        stack: ExitStack,
    ) -> None:
        """`saved` is empty, or a checkpoint's groups `SAVED`. `stack` closes what this opens."""
        run, progress = header.run, header.progress
        self._header, self._run, self._agent = header, run, header.new_agent()
        self.curve, self._started = progress.curve, started - progress.seconds
        self._tally = Tally(progress.steps, progress.updates, progress.episodes, progress.returns)
        self._validated = replace(self._tally)
        # Streams of their own, so that no `eval --seed` can meet an episode that was trained or chosen on.
        self._rng = np.random.default_rng([run.seed, 1, progress.steps])
        if header.random_state:
            self._rng.bit_generator.state = header.random_state.model_dump()
        self._validation_seed = int(np.random.default_rng([run.seed, 2]).integers(2**62))
        self._validation_envs = stack.enter_context(
            closing(header.environments(source, run.validation_episodes, threads=min(cores, _MOST_THREADS)))
        )
        first = self._validation_envs.reset(seed=self._validation_seed)[0].astype(np.float32)
        fresh: list[Arrays] = [{}, {}, {}, {"observation": first}]
        latest, self._best, buffer, self._probe = saved or fresh
        if saved:
            restore_weights(self._agent, latest)
        self._good = progress.steps, weights_of(self._agent)
        self.trainer = self._trainer(source, buffer, cores, stack)

    def progress(self) -> Progress:
        seconds = time.monotonic() - self._started
        return Progress(**asdict(self._tally), total_steps=self._run.steps, seconds=seconds, curve=self.curve)

    def snapshot(self) -> tuple[Header, dict[str, Arrays]]:
        progress, latest = self.progress(), self._finite_weights()
        groups = latest, self._best or latest, self.trainer.buffer(), self._probe
        return self._header.at(progress, self._rng), dict(zip(SAVED, groups, strict=True))

    def rounds(self) -> Iterator[None]:
        run, tally, candidate = self._run, self._tally, self._good
        for index, _ in enumerate(self.trainer.rounds(), 1):
            if not self.trainer.sound:
                candidate = self._good
            elif index % _KEEP_EVERY == 0:  # weights are good once the rounds after them have been sound too
                self._good, candidate = candidate, (tally.steps, self._finite_weights())
            if tally.steps * run.validations // run.steps > self._validated.steps * run.validations // run.steps:
                self._validate()
            yield

    def roll_back(self) -> int:
        """To the last good weights, whose step this gives. The buffer and the counts stay."""
        restore_weights(self._agent, self._good[1])
        return self._good[0]

    def _trainer(self, source: TaskSource | None, buffer: Arrays, cores: int, stack: ExitStack) -> Trainer:
        run, agent, rng = self._run, self._agent, self._rng
        if run.algo == "a3c":
            return stack.enter_context(closing(Workers(self._header, source, agent, self._tally, rng)))
        threads = min(cores, _MOST_THREADS) if run.on_policy else 1  # an off-policy learner works meanwhile
        envs = stack.enter_context(closing(self._header.environments(source, run.envs, threads, training=True)))
        collector = Collector(envs, agent.actions, self._tally, run.steps, int(rng.integers(2**62)))
        if run.on_policy:
            return stack.enter_context(closing(OnPolicy(agent, collector, rng, cores)))
        return stack.enter_context(closing(OffPolicy(agent, collector, rng, buffer, cores)))

    def _finite_weights(self) -> Arrays:
        weights = weights_of(self._agent)
        for name, array in weights.items():
            if not np.isfinite(array).all():
                raise Diverged.at(self._tally.steps, f"{name} is no longer finite")
        return weights

    def _validate(self) -> None:
        weights, seen, tally, before = self._finite_weights(), [], self._tally, self._validated

        def act(observation: Singles) -> Singles:
            seen.append(observation[:16].copy())
            return self._agent.act(observation)

        result = score(self._validation_envs, act, self._run.validation_episodes, self._validation_seed)
        episodes = tally.episodes - before.episodes
        validation = Validation(
            steps=tally.steps,
            episodes=tally.episodes,
            seconds=time.monotonic() - self._started,
            mean_return=result.mean_return,
            success_rate=result.success_rate,
            training_return=(tally.returns - before.returns) / episodes if episodes else None,
        )
        self.curve, self._validated = (*self.curve, validation), replace(tally)
        if self.progress().best == validation:
            rows = np.concatenate(seen)
            self._best, self._probe = weights, {"observation": rows[:: -(-len(rows) // _PROBES)].copy()}
