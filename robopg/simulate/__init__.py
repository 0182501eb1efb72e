"""Simulated arms and their tasks. Importing this registers `robopg/Reach-v0` and the others with Gymnasium."""

import gymnasium

from robopg.arm import Camera, Randomisation
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.evaluation import Score, evaluate
from robopg.simulate.single import TaskEnv
from robopg.simulate.task import Fed, Moment, Start, Task
from robopg.simulate.tasks import TASKS

__all__ = ["Camera", "Fed", "Moment", "Randomisation", "Score", "Start", "Task", "TaskEnv", "TaskVectorEnv", "evaluate"]

for _name, _task in TASKS.items():
    gymnasium.register(
        f"robopg/{_task.__name__}-v0",
        entry_point="robopg.simulate:TaskEnv",
        vector_entry_point="robopg.simulate:TaskVectorEnv",
        kwargs={"task": _name},
    )
