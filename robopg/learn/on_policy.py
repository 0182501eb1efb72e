"""On-policy training: collect a rollout, estimate its advantages, learn from it, and throw it away."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor

from robopg.arrays import Singles
from robopg.learn import normaliser
from robopg.learn.agent import Agent
from robopg.learn.algorithms.actor_critic import ActorCritic
from robopg.learn.checkpoint import Arrays
from robopg.learn.collector import Collector
from robopg.learn.divergence import check_losses
from robopg.learn.optimiser import descend_together, learnt, tracked, working
from robopg.learn.rollout import Rollout, Samples
from robopg.learn.tracing import Tensors, Traced
from robopg.learn.tuning import become_learner, hidden_precision


class OnPolicy:
    """Once the advantages are known, actor and critic need nothing from each other, and learn side by side."""

    sound = True

    def __init__(self, agent: Agent, collector: Collector, rng: np.random.Generator, cores: int) -> None:
        self._agent, self._collector, self._rng, self._tally = agent, collector, rng, collector.tally
        self._run, self._algorithm = agent.run, cast(ActorCritic, agent.algorithm)
        self._tensors = working(agent.weights, hidden_precision(agent.run))
        self._columns = [collector.observation.shape[1], agent.actions.size, 1, 1, 1, 1]
        self._explore = Traced(self._explore_job)
        self._parts = [part for part in ("actor", "critic") if part in agent.weights]
        self._updates: dict[tuple[str, int], Traced] = {}
        """By part and size of batch, since a job's shapes never change."""
        self._cores, self._beside = cores, ThreadPoolExecutor(1, "learner", become_learner, (1,))
        self.losses: dict[str, float] = {}

    def rounds(self) -> Iterator[None]:
        horizon, began = None if self._algorithm.whole_episodes else self._run.horizon, self._tally.steps
        for rollout in self._collector.rollouts(self._sample, horizon):
            if rollout and rollout.valid.any():
                self._learn(self._table(rollout), self._run.rate_at(began))
                began = self._tally.steps
            yield

    def buffer(self) -> Arrays:
        return {}

    def close(self) -> None:
        self._beside.shutdown()

    def _sample(self, observation: Singles) -> Singles:
        self._tensors["observation"] = torch.from_numpy(observation)
        self._tensors["noise"] = torch.from_numpy(self._agent.noise.draw(self._rng, self._run.envs))
        return self._explore(self._tensors)["action"].numpy()

    @torch.no_grad()
    def _table(self, rollout: Rollout) -> Tensor:
        """A row for each transition, with the fields of `Samples` side by side. The resets are left out."""
        weights, valid = self._tensors, rollout.valid
        if self._run.normalise:  # first, so that no update sees raw observations. π_old is the policy after this
            normaliser.absorb(weights, "observation", rollout.observation[:-1][valid])
        rollout = rollout._replace(observation=self._agent.seen(weights, rollout.observation))
        advantage, target = (part[valid][:, None] for part in self._algorithm.estimate(weights, rollout))
        if self._run.normalise:
            normaliser.absorb(weights, "value", target)
        shift, scale = normaliser.shift_and_scale(weights, "value")
        observation, action = rollout.observation[:-1][valid], rollout.action[:-1][valid]
        before = self._algorithm.policy(weights, observation).log_probability(action)[:, None]
        columns = observation, action, before, advantage * scale, (target - shift) * scale, torch.ones_like(target)
        return torch.cat(columns, dim=1)

    def _batches(self, rows: int) -> list[Tensor]:
        """The rows for each update, all equally many. A number from `rows` up is padding."""
        run, algorithm = self._run, self._algorithm
        size = 1 << (rows - 1).bit_length()  # each size is traced, so there must be few
        if not algorithm.whole_episodes:
            size = min(size, run.horizon * run.envs)
        size, epochs = (min(size, run.batch), run.epochs) if algorithm.minibatches else (size, 1)
        orders = (torch.from_numpy(self._rng.permutation(rows + -rows % size)) for _ in range(epochs))
        return [batch for order in orders for batch in order.split(size)]

    def _learn(self, table: Tensor, rate: float) -> None:
        batches = self._batches(len(table))
        padding = table[: len(batches[0])].clone()
        padding[:, -1] = 0
        self._tensors["rate"] = torch.tensor(rate)
        learn, (first, *others) = partial(self._learn_part, torch.cat([table, padding]), batches), self._parts
        beside = (self._beside.map if self._cores > 1 and len(batches) > 1 else map)(learn, others)
        for changes in [learn(first), *beside]:
            self._tensors |= changes
        self._tally.updates += len(batches)
        self.losses = {f"loss/{part}": self._tensors[f"loss/{part}"].item() for part in self._parts}
        check_losses(self.losses, self._tally.steps)

    def _learn_part(self, table: Tensor, batches: list[Tensor], part: str) -> Tensors:
        update = self._updates.setdefault((part, len(batches[0])), Traced(partial(self._update_job, part)))
        changes: Tensors = {}
        for rows in batches:
            changes = update(self._tensors | changes | {"samples": table.index_select(0, rows)})
        return changes

    def _explore_job(self, tensors: Tensors) -> Tensors:
        seen = self._agent.seen(tensors, tensors["observation"])
        return {"action": self._algorithm.explore(tensors, seen, tensors["noise"])}

    @torch.enable_grad()
    def _update_job(self, part: str, tensors: Tensors) -> Tensors:
        observation, action, *rest, counts = tensors["samples"].split(self._columns, dim=1)
        samples = Samples(observation, action, *(column.squeeze(1) for column in (*rest, counts / counts.sum())))
        own = [name for name in learnt(self._agent.weights) if (name == "critic") == (part == "critic")]
        variables = {name: tracked(tensors, name) for name in own}
        loss_of = self._algorithm.actor_loss if part == "actor" else self._algorithm.critic_loss
        loss = loss_of(tensors | variables, samples)
        rates = {name: tensors["rate"] * self._run.actor_rate if name == "actor" else tensors["rate"] for name in own}
        changes = descend_together(tensors, variables, loss, rates, self._run.largest_gradient)
        return changes | {f"loss/{part}": loss.detach()}
