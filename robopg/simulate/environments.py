"""The environment that a policy belongs to: an arm's task, or one of Gymnasium's."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, Space, flatdim, flatten_space
from gymnasium.vector import VectorEnv
from gymnasium.wrappers import FlattenObservation, TransformAction

from robopg.arrays import Singles
from robopg.errors import InputError

Environments = VectorEnv[Any, Any, Any]
"""Copies that reset on the step after an episode's end, as Gymnasium's do by default."""

_DEFAULT_TIME_LIMIT = 1000


def gymnasium_environments(name: str, count: int) -> Environments:
    """`name` is a Gymnasium id. With `module:` before it, that module is imported to register it."""

    def make() -> gymnasium.Env[Any, Any]:
        env = gymnasium.make(name)
        if env.spec is None or env.spec.max_episode_steps is None:
            env = gymnasium.wrappers.TimeLimit(env, _DEFAULT_TIME_LIMIT)
        return _taking_rows(env if _is_flat(env.observation_space) else FlattenObservation(env))

    try:
        envs = gymnasium.vector.SyncVectorEnv([make] * count)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        advice = "" if ":" in name else " If it is your own, give --env MODULE:ID."
        raise InputError(f"Gymnasium cannot make {name!r}: {error}{advice}") from error
    if not isinstance(envs.single_observation_space, Box):
        raise InputError(f"{name} has the observations {envs.single_observation_space}, which have no fixed size.")
    actions = envs.single_action_space
    if not (isinstance(actions, Discrete) or (isinstance(actions, Box) and np.issubdtype(actions.dtype, np.floating))):
        raise InputError(
            f"{name} has the actions {actions}. Turn them into one Discrete or a Box of floats, "
            "with gymnasium.wrappers.TransformAction."
        )
    return envs


def sizes(envs: Environments) -> tuple[int, int, int | None]:
    """A contract's `observation_size`, `action_size` and `choices`."""
    observations, actions = flatdim(envs.single_observation_space), envs.single_action_space
    return (
        (observations, 1, int(actions.n)) if isinstance(actions, Discrete) else (observations, flatdim(actions), None)
    )


def _is_flat(space: Space[Any]) -> bool:
    return isinstance(space, Box) and len(space.shape) == 1


def _taking_rows(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """A policy gives every action as a row of float32."""
    space = env.action_space
    if isinstance(space, Discrete):
        return TransformAction(env, lambda row: int(row.item()), space)
    if isinstance(space, Box) and not (_is_flat(space) and space.dtype == np.float32):

        def fitted(row: Singles) -> Any:
            """A bound rounded to float32 may lie just outside the space."""
            return row.reshape(space.shape).astype(space.dtype).clip(space.low, space.high)

        return TransformAction(env, fitted, flatten_space(space))
    return env


def plain_id(name: str) -> str:
    """A Gymnasium id with no module before it: the only kind that our files hold, since reading them runs no code."""
    return name.rpartition(":")[2]
