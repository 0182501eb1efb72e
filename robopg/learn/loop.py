"""The off-policy loop: collect, learn, validate."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from robopg.arrays import Singles
from robopg.errors import RobopgError
from robopg.learn.buffer import ReplayBuffer
from robopg.learn.checkpoint import Arrays, Header, restore_weights, weights_of
from robopg.learn.learner import Learner
from robopg.learn.progress import Progress, Validation
from robopg.simulate.environments import Environments
from robopg.simulate.evaluation import score

_NORMALISER_ROUNDS = 16


class OffPolicyLoop:
    """In each round the copies take one step while the learner updates. Both finish before the next round."""

    def __init__(
        self,
        header: Header,
        saved: list[Arrays],
        envs: Environments,
        validation_envs: Environments,
        started: float,
        cores: int,
    ) -> None:
        """`saved` is empty, or a checkpoint's `latest`, `best` and `buffer`."""
        self._header, self._run, self._envs, self._validation_envs = header, header.run, envs, validation_envs
        self.agent = header.new_agent()
        self._steps = header.progress.steps
        self._curve, self._started = header.progress.curve, started - header.progress.seconds
        run, contract = header.run, header.contract
        self._buffer = ReplayBuffer(run.buffer, run.envs, contract.observation_size, contract.action_size, run.device)
        self._best: Arrays = {}
        self.losses: dict[str, float] = {}
        # Streams of their own, so that no `eval --seed` can meet an episode that was trained or chosen on.
        self._rng = np.random.default_rng([run.seed, 1, self._steps])
        self._validation_seed = int(np.random.default_rng([run.seed, 2]).integers(2**62))
        if saved:
            latest, self._best, buffer = saved
            restore_weights(self.agent, latest)
            self._buffer.restore(buffer)
        self._learner = Learner(self.agent, self._buffer, self._rng, header.progress.updates, cores)

    def progress(self) -> Progress:
        return Progress(
            steps=self._steps,
            total_steps=self._run.steps,
            updates=self._learner.updates,
            seconds=time.monotonic() - self._started,
            curve=self._curve,
        )

    def snapshot(self) -> tuple[Header, dict[str, Arrays]]:
        progress, contract, latest = self.progress(), self._header.contract, weights_of(self.agent)
        origin = contract.origin.model_copy(update={"steps": (progress.best or progress).steps})
        header = self._header.model_copy(
            update={"progress": progress, "contract": contract.model_copy(update={"origin": origin})}
        )
        probe = {"observation": self._buffer.observations(2048, np.random.default_rng(0))}
        return header, {
            "latest": latest,
            "best": self._best or latest,
            "buffer": self._buffer.contents(),
            "probe": probe,
        }

    def close(self) -> None:
        self._learner.close()

    def rounds(self) -> Iterator[None]:
        """Runs to the last step, pausing after each round, where a snapshot can be taken."""
        run = self._run
        observation, _ = self._envs.reset(seed=int(self._rng.integers(2**62)))
        self._buffer.begin(observation)
        resetting, recent = np.zeros(run.envs, bool), []
        while self._steps < run.steps:
            with self._exploring(observation) as action:
                observation, reward, terminated, truncated, _ = self._envs.step(self.agent.in_bounds(action))
                if not (np.isfinite(observation).all() and np.isfinite(reward).all()):
                    raise RobopgError(f"The environment gave a value that is not finite at step {self._steps}.")
                # The last round keeps only as many transitions as were asked for.
                valid = ~resetting & (np.cumsum(~resetting) <= run.steps - self._steps)
                resetting, steps = terminated | truncated, self._steps + int(valid.sum())
            self._buffer.add(action, reward, terminated, valid, observation)
            if run.normalise:
                recent.append(observation)
                if len(recent) == _NORMALISER_ROUNDS:
                    self.agent.absorb(np.concatenate(recent))
                    recent.clear()
            before, self._steps = self._steps, steps
            if self._steps * run.validations // run.steps > before * run.validations // run.steps:
                self._validate()
            yield

    @contextmanager
    def _exploring(self, observation: Singles) -> Iterator[Singles]:
        run = self._run
        if self._steps < max(run.warmup, 1):
            yield self._rng.uniform(-1, 1, (run.envs, len(self.agent.center))).astype(np.float32)
            return
        rate = run.learning_rate * (1 - (1 - run.final_rate) * self._steps / run.steps)
        with self._learner.exploring(observation, rate) as action:
            yield action
        self.losses = self._learner.losses()
        if not all(map(math.isfinite, self.losses.values())):
            raise RobopgError(f"Training diverged at step {self._steps}. Try a lower learning_rate.")

    def _validate(self) -> None:
        result = score(self._validation_envs, self.agent.act, self._run.validation_episodes, self._validation_seed)
        validation = Validation(
            steps=self._steps,
            seconds=time.monotonic() - self._started,
            mean_return=result.mean_return,
            success_rate=result.success_rate,
        )
        self._curve += (validation,)
        if self.progress().best == validation:
            self._best = weights_of(self.agent)
