"""The off-policy loop: collect, learn, validate."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from torch import Tensor

from robopg.errors import RobopgError
from robopg.learn.buffer import ReplayBuffer
from robopg.learn.checkpoint import Arrays, Header, restore_weights, weights_of
from robopg.learn.progress import Progress, Validation
from robopg.learn.tuning import become_learner
from robopg.simulate.environments import Environments
from robopg.simulate.evaluation import score

_NORMALISER_ROUNDS = 16
_NARROW = 128
"""Layers up to this width are learnt on one thread."""


class OffPolicyLoop:
    """In each round the copies take one step while another thread runs that round's updates.

    The batches are drawn before either starts, and both finish before the next round, so a seed repeats a run.
    """

    def __init__(self, header: Header, envs: Environments, validation_envs: Environments, started: float) -> None:
        self._header, self._run, self._envs, self._validation_envs = header, header.run, envs, validation_envs
        self.agent = header.new_agent()
        self.agent.updates, self._steps = header.progress.updates, header.progress.steps
        self._curve, self._started = header.progress.curve, started - header.progress.seconds
        run, contract = header.run, header.contract
        self._buffer = ReplayBuffer(run.buffer, run.envs, contract.observation_size, contract.action_size)
        self._best: Arrays = {}
        self.losses: list[float] = []
        # Streams of their own, so that no `eval --seed` can meet an episode that was trained or chosen on.
        self._rng = np.random.default_rng([run.seed, 1, self._steps])
        self._validation_seed = int(np.random.default_rng([run.seed, 2]).integers(2**62))

    def restore(self, latest: Arrays, best: Arrays, buffer: Arrays) -> None:
        restore_weights(self.agent, latest)
        self._best = best
        self._buffer.restore(buffer)

    def progress(self) -> Progress:
        return Progress(
            steps=self._steps,
            total_steps=self._run.steps,
            updates=self.agent.updates,
            seconds=time.monotonic() - self._started,
            curve=self._curve,
        )

    def snapshot(self) -> tuple[Header, dict[str, Arrays]]:
        progress, contract, latest = self.progress(), self._header.contract, weights_of(self.agent)
        origin = contract.origin.model_copy(update={"steps": (progress.best or progress).steps})
        header = self._header.model_copy(
            update={"progress": progress, "contract": contract.model_copy(update={"origin": origin})}
        )
        probe = {"observation": self._buffer.sample(2048, 1, 1.0, np.random.default_rng(0))[0]}
        return header, {
            "latest": latest,
            "best": self._best or latest,
            "buffer": self._buffer.contents(),
            "probe": probe,
        }

    def rounds(self) -> Iterator[None]:
        """Runs to the last step, pausing after each round, where a snapshot can be taken."""
        run, agent, rng = self._run, self.agent, self._rng
        observation, _ = self._envs.reset(seed=int(rng.integers(2**62)))
        self._buffer.begin(observation)
        resetting, recent = np.zeros(run.envs, bool), []
        # Simulating arms keeps a core busy; a step of one of Gymnasium's tasks hardly does.
        threads = min(4, max(1, (os.cpu_count() or 1) - bool(self._header.contract.control)))
        threads = 1 if max(run.hidden) <= _NARROW else threads
        with ThreadPoolExecutor(1, initializer=become_learner, initargs=(threads,)) as learner:
            while self._steps < run.steps:
                updates = []
                if self._steps < max(run.warmup, 1):
                    action = rng.uniform(-1, 1, (run.envs, len(agent.center))).astype(np.float32)
                else:
                    action = agent.explore(observation, rng)
                    updates = [self._next_update() for _ in range(run.updates)]
                learning = learner.submit(_run_all, updates)
                observation, reward, terminated, truncated, _ = self._envs.step(agent.in_bounds(action))
                self.losses = learning.result() or self.losses
                if not (np.isfinite(observation).all() and np.isfinite(reward).all()):
                    raise RobopgError(f"The environment gave a value that is not finite at step {self._steps}.")
                if not np.isfinite(self.losses).all():
                    raise RobopgError(f"Training diverged at step {self._steps}. Try a lower learning_rate.")

                # The last round keeps only as many transitions as were asked for.
                valid = ~resetting & (np.cumsum(~resetting) <= run.steps - self._steps)
                self._buffer.add(action, reward, terminated, valid, observation)
                resetting = terminated | truncated
                recent.append(observation)
                if len(recent) == _NORMALISER_ROUNDS:
                    agent.absorb(np.concatenate(recent))
                    recent.clear()
                before, self._steps = self._steps, self._steps + int(valid.sum())
                if self._steps * run.validations // run.steps > before * run.validations // run.steps:
                    self._validate()
                yield

    def _next_update(self) -> Callable[[], Tensor]:
        run = self._run
        rate = run.learning_rate * (1 - (1 - run.final_rate) * self._steps / run.steps)
        return self.agent.prepare_update(
            self._buffer.sample(run.batch, run.n_step, run.gamma, self._rng), rate, self._rng
        )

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


def _run_all(updates: list[Callable[[], Tensor]]) -> list[float]:
    """Returns the last one's losses."""
    losses = [update() for update in updates]
    return losses[-1].tolist() if losses else []
