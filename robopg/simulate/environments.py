"""The environment that a policy belongs to: an arm's task, or one of Gymnasium's."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv
from gymnasium.wrappers import FlattenObservation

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
        flat = isinstance(env.observation_space, Box) and len(env.observation_space.shape) == 1
        return env if flat else FlattenObservation(env)

    try:
        envs = gymnasium.vector.SyncVectorEnv([make] * count)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        advice = "" if ":" in name else " If it is your own, give --env MODULE:ID."
        raise InputError(f"Gymnasium cannot make {name!r}: {error}{advice}") from error
    if not isinstance(envs.single_observation_space, Box):
        raise InputError(f"{name} has the observations {envs.single_observation_space}, which have no fixed size.")
    actions = envs.single_action_space
    continuous = isinstance(actions, Box) and np.issubdtype(actions.dtype, np.floating) and actions.is_bounded()
    if not (continuous and len(actions.shape or ()) == 1):
        raise InputError(f"{name} has the actions {actions}; SAC and TD3 need a flat, bounded Box of floats.")
    return envs


def plain_id(name: str) -> str:
    """A Gymnasium id with no module before it: the only kind that our files hold, since reading them runs no code."""
    return name.rpartition(":")[2]
