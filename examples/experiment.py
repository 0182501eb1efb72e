"""What the examples share: a run that is looked at in stages, fresh episodes from it, and a plot."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from robopg.learn import checkpoint, train
from robopg.learn.agent import Agent
from robopg.learn.collector import Collector, Tally
from robopg.learn.header import Header
from robopg.learn.rollout import Rollout
from robopg.report.drawing import write_picture


class Stage(NamedTuple):
    header: Header
    agent: Agent

    def episodes(self, count: int, *, exploring: bool = True) -> Rollout:
        """One whole episode in each of `count` copies, with the observations as the networks see them."""
        agent, rng = self.agent, np.random.default_rng(0)

        def sample(observation: np.ndarray) -> np.ndarray:
            noise = torch.from_numpy(agent.noise.draw(rng, count)) * exploring
            seen = agent.seen(agent.weights, torch.from_numpy(observation))
            return agent.algorithm.explore(agent.weights, seen, noise).numpy()

        with closing(self.header.environments(None, count)) as envs:
            rollout = next(filter(None, Collector(envs, agent.actions, Tally(), sys.maxsize, 0).rollouts(sample)))
        return rollout._replace(observation=agent.seen(agent.weights, rollout.observation))

    def gradients(self, episodes: Rollout, weightings: Sequence[Tensor]) -> Tensor:
        """Σₜ wₜ·∇log π(aₜ|sₜ) for each weighting w, (time, episode): gives (weighting, episode, actor's weight)."""
        actor, each = self.agent.weights["actor"].clone().requires_grad_(), []
        for index, length in enumerate(episodes.valid.sum(dim=0)):
            policy = self.agent.algorithm.policy(
                self.agent.weights | {"actor": actor}, episodes.observation[:length, index]
            )
            scores = policy.log_probability(episodes.action[:length, index])
            each.append(
                [torch.autograd.grad(scores, actor, w[:length, index], retain_graph=True)[0] for w in weightings]
            )
        return torch.stack([torch.stack(of_one) for of_one in zip(*each, strict=True)])


def stages(steps: Sequence[int], **settings: Any) -> Iterator[Stage]:
    """One run at a steady learning rate, with its latest weights after each of `steps`."""
    with TemporaryDirectory() as out:
        for index, total in enumerate(steps):
            train(
                out=out, resume=index > 0, steps=total, final_rate=1, validations=1, validation_episodes=1, **settings
            )
            header, (weights,) = checkpoint.load(Path(out), "latest")
            agent = header.new_agent()
            checkpoint.restore_weights(agent, weights)
            yield Stage(header, agent)


def show(draw: Callable[[Any], Figure], figures: Any, name: str) -> None:
    """To the file that the command line names, or to NAME.png."""
    path = Path(sys.argv[1] if sys.argv[1:] else f"{Path(name).stem}.png")
    write_picture(path, draw, figures)
    print(f"Wrote {path}")
