"""An off-policy agent's exploring and learning, as jobs for a device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
import torch

from robopg.arrays import Singles
from robopg.learn.agent import Agent
from robopg.learn.algorithms.interfaces import OffPolicyAlgorithm
from robopg.learn.buffer import Batch, ReplayBuffer, batch_at
from robopg.learn.cuda_graphs import CudaGraphs
from robopg.learn.optimiser import working
from robopg.learn.threads import Threads
from robopg.learn.tracing import Job, Tensors
from robopg.learn.tuning import hidden_precision

_NARROW = 128
"""Layers up to this width gain nothing from a second thread."""


class Learner:
    """An update is three jobs: the critics' step, the actor's step, and the next update's batch with its targets.

    All three start from the weights that the update before left. So they can run at once and in any order, and a
    seed repeats a run.
    """

    def __init__(self, agent: Agent, buffer: ReplayBuffer, rng: np.random.Generator, updates: int, cores: int) -> None:
        self._agent, self._buffer, self._rng, self.updates = agent, buffer, rng, updates
        self._run, self._algorithm = agent.run, cast(OffPolicyAlgorithm, agent.algorithm)
        self._tensors = working(agent.weights, hidden_precision(agent.run))
        self._tensors |= {f"buffer.{name}": table for name, table in buffer.tables.items()}
        # A row for each action that is drawn: by the targets, by the actor's step, and for exploring.
        self._noises = _noises(2 * agent.run.batch + agent.run.envs, agent.actions.size, rng)
        self._device = (
            CudaGraphs(self._tensors, agent.device)
            if agent.device.type == "cuda"
            else Threads(self._tensors, cores, wide=max(agent.run.hidden) > _NARROW)
        )

    def close(self) -> None:
        self._device.close()

    @contextmanager
    def exploring(self, observation: Singles, rate: float) -> Iterator[Singles]:
        """Gives the actions to try, and runs a round's updates. Meanwhile, leave the agent and the buffer alone."""
        if "target" not in self._tensors:
            self._draw()
            self._device.run(self._prepare)
        self._device.give("rate", np.array(rate, np.float32))
        self._device.give("explore.observation", observation)
        with self._device.running(self._explore, *self._next_jobs()) as explored:
            yield explored["explore.action"].numpy()
        for _ in range(self._run.updates - 1):
            self._device.run(*self._next_jobs())

    def losses(self) -> dict[str, float]:
        """The latest of each."""
        return {name: self._tensors[name].item() for name in ("loss/critics", "loss/actor") if name in self._tensors}

    def _next_jobs(self) -> tuple[Job, ...]:
        self._draw()
        self.updates += 1
        steps = (self._critics, self._actor) if self.updates % self._run.actor_every == 0 else (self._critics,)
        return (*steps, self._prepare)

    def _draw(self) -> None:
        self._device.give("cells", self._buffer.draw(self._run.batch, self._rng))
        self._device.give("noise", next(self._noises))

    def _explore(self, tensors: Tensors) -> Tensors:
        seen = self._agent.seen(tensors, tensors["explore.observation"])
        return {"explore.action": self._algorithm.explore(tensors, seen, tensors["noise"][2 * self._run.batch :])}

    def _prepare(self, tensors: Tensors) -> Tensors:
        tables = {name: tensors[f"buffer.{name}"] for name in self._buffer.tables}
        batch = batch_at(tables, tensors["cells"], self._run.n_step, self._run.gamma)
        first, last = (
            self._agent.seen(tensors, observation) for observation in (batch.observation, batch.next_observation)
        )
        batch = batch._replace(observation=first, next_observation=last)
        return batch._asdict() | {"target": self._algorithm.target(tensors, batch, tensors["noise"][: self._run.batch])}

    @torch.enable_grad()  # a job may run on the caller's thread, where they may be off
    def _critics(self, tensors: Tensors) -> Tensors:
        loss, changes = self._algorithm.update_critics(tensors, _batch(tensors), tensors["target"], tensors["rate"])
        return {**changes, "loss/critics": loss.detach()}

    @torch.enable_grad()
    def _actor(self, tensors: Tensors) -> Tensors:
        noise = tensors["noise"][self._run.batch : 2 * self._run.batch]
        loss, changes = self._algorithm.update_actor(tensors, _batch(tensors), noise, tensors["rate"])
        return {**changes, "loss/actor": loss.detach()}


def _noises(rows: int, columns: int, rng: np.random.Generator) -> Iterator[Singles]:
    """Standard normal, drawn many at a time, which is several times quicker."""
    generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
    while True:
        yield from torch.randn(1 + 2**16 // (rows * columns), rows, columns, generator=generator).numpy()


def _batch(tensors: Tensors) -> Batch:
    return Batch(*(tensors[name] for name in Batch._fields))
