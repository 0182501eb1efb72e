"""An arm's task as a plain Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from robopg.arm import ArmSource
from robopg.arrays import Singles
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.tasks import TaskSource


class TaskEnv(gymnasium.Env[Singles, Singles]):
    """One copy of `TaskVectorEnv`, with the same arguments."""

    def __init__(self, arm: ArmSource = "openarm", task: TaskSource | None = None, **settings: Any) -> None:
        self.batch = TaskVectorEnv(1, arm, task, **settings)
        self.observation_space, self.action_space = self.batch.single_observation_space, self.batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed)
        self.batch.np_random = self.np_random
        return self.batch.reset()[0][0], {}

    def step(self, action: Singles) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        observation, reward, _, truncated, info = self.batch.step(np.asarray(action)[None])
        outcome = {name: values[0].item() for name, values in info.items() if not name.startswith("_")}
        return observation[0], float(reward[0]), False, bool(truncated[0]), outcome
