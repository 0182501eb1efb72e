"""How smooth a policy's actions are, and the commands that they become."""

from typing import Any

import numpy as np

from robopg.arrays import Floats
from robopg.simulate.episodes import TaskVectorEnv


class Smoothness:
    """A witness of episodes."""

    def __init__(self) -> None:
        self._rounds: list[Floats] = []
        """Each episode's three mean squares: (3, arms)."""

    def __call__(self, envs: TaskVectorEnv, _: dict[str, Any]) -> None:
        acceleration, arm = envs.ticks.command.acceleration, envs.arm
        if envs.steps == 1:
            self._rounds.append(np.zeros((3, envs.num_envs)))
            self._before = np.zeros_like(acceleration[:, :1])
            self._limits = arm.column("limits.acceleration"), arm.column("limits.jerk") * arm.tick
        jerk, self._before = np.diff(acceleration, axis=1, prepend=self._before), acceleration[:, -1:]
        parts = envs.now.change, acceleration / self._limits[0], jerk / self._limits[1]
        for total, part in zip(self._rounds[-1], parts, strict=True):
            rows = part.reshape(envs.num_envs, -1)
            total += np.vecdot(rows, rows) / (rows.shape[1] * envs.episode_steps)

    def root_mean_squares(self, episodes: int) -> list[float]:
        """Over the first episodes: the change of action, and acceleration and jerk as shares of their limits."""
        return np.sqrt(np.hstack(self._rounds)[:, :episodes].mean(axis=1)).tolist()
