"""A run's description: with it and the arrays of a checkpoint, the run can go on."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from robopg import __version__
from robopg.errors import InputError
from robopg.learn.actions import Actions
from robopg.learn.progress import Progress
from robopg.learn.run import Run
from robopg.policy import Contract, Origin
from robopg.settings import Settings
from robopg.simulate.environments import Environments, gymnasium_environments, plain_id, sizes
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.tasks import TaskSource

if TYPE_CHECKING:
    from robopg.learn.agent import Agent


class _Words(Settings):
    state: Annotated[int, Field(ge=0, lt=2**128)]
    inc: Annotated[int, Field(ge=0, lt=2**128)]


class RandomState(Settings):
    """As numpy gives it. Every draw in training, the environments' too, descends from this one generator."""

    bit_generator: Literal["PCG64"]
    state: _Words
    has_uint32: Literal[0, 1]
    uinteger: Annotated[int, Field(ge=0, lt=2**32)]


class Header(Settings):
    format: Literal[1, 2, 3] = 3
    """Earlier formats lack only fields that have a default here."""
    run: Run
    contract: Contract
    action_low: tuple[float, ...]
    action_high: tuple[float, ...]
    progress: Progress
    random_state: RandomState | None = None

    @classmethod
    def new(cls, run: Run, task: TaskSource | None = None) -> Self:
        """Of `run.env` only the plain id is kept, and of the task its name."""
        env, sparse = run.env and plain_id(run.env), run.reward == "sparse"
        on_arm = None if run.env else TaskVectorEnv(1, run.arm, task or run.task, sparse=sparse)
        with closing(on_arm or gymnasium_environments(str(run.env), 1)) as envs:
            (observation_size, action_size, choices), space = sizes(envs), envs.single_action_space
        low, high = (space.low, space.high) if isinstance(space, Box) else ([space.start], [space.start + space.n - 1])  # type: ignore[attr-defined]
        actions = Actions(low, high, discrete=bool(choices))
        if not run.on_policy and (actions.discrete or not actions.bounded):
            raise InputError(
                f"{env} has the actions {space}, and {run.algo} needs continuous ones with bounds. "
                "Use --algo ppo, or another on-policy algorithm: a2c, a3c, qac or reinforce."
            )
        contract = Contract(
            observation_size=observation_size,
            action_size=action_size,
            choices=choices,
            control=on_arm.control.spec if on_arm else None,
            task=on_arm.task if on_arm else None,
            origin=Origin(robopg=__version__, algorithm=run.algo, seed=run.seed, steps=0, env=env),
        )
        return cls(
            run=run.model_copy(update={"env": env, "task": on_arm.task.name if on_arm else run.task}),
            contract=contract,
            action_low=actions.low.tolist(),
            action_high=actions.high.tolist(),
            progress=Progress(total_steps=run.steps),
        )

    def at(self, progress: Progress, rng: np.random.Generator) -> Self:
        origin = self.contract.origin.model_copy(update={"steps": (progress.best or progress).steps})
        changes = {
            "format": type(self).model_fields["format"].default,
            "contract": self.contract.model_copy(update={"origin": origin}),
            "progress": progress,
            "random_state": RandomState.parse(rng.bit_generator.state, "numpy"),
        }
        return self.model_copy(update=changes)

    def new_agent(self) -> "Agent":
        from robopg.learn.agent import Agent  # torch takes seconds to import, and reading a header needs none

        actions = Actions(self.action_low, self.action_high, discrete=bool(self.contract.choices))
        return Agent(self.run, self.contract.observation_size, actions)

    def environments(
        self, source: TaskSource | None, count: int, threads: int = 1, training: bool = False
    ) -> Environments:
        """`source` is the task or the Gymnasium id as the user gave it now, which may name code to load."""
        contract, run = self.contract, self.run
        if contract.control is None:
            return gymnasium_environments(str(source or plain_id(run.env or "")), count)
        return TaskVectorEnv(
            count,
            contract.control.arm,
            source,
            policy=contract,
            randomisation=run.randomisation,
            sparse=run.reward == "sparse",
            training=training,
            threads=threads,
        )
