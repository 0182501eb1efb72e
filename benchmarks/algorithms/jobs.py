"""What one run of the benchmark is, and what a trainer gives for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from robopg.simulate import TaskVectorEnv
from robopg.simulate.environments import Environments, gymnasium_environments

VALIDATION_EPISODES = 10


class Job(NamedTuple):
    trainer: str
    """robopg, sb3 or sbx."""
    algo: str
    task: str
    """A Gymnasium id, or a built-in arm."""
    steps: int
    seed: int = 0
    validations: int = 20
    """Every trainer is scored this often, and its best policy is kept."""
    threads: int = 1
    settings: dict[str, Any] | None = None
    """Ours, where they are not the defaults."""

    @property
    def on_arm(self) -> bool:
        return "-v" not in self.task

    def environments(self) -> Environments:
        return TaskVectorEnv(250, self.task) if self.on_arm else gymnasium_environments(self.task, VALIDATION_EPISODES)


class Trained(NamedTuple):
    curve: list[tuple[Any, ...]]
    """Steps and return; for ours, also the episodes of training and their return."""
    act: Callable[[Any], Any]
    moments: list[tuple[int, float]]
    """Steps and seconds, a few times a second."""
