"""Scoring a policy in simulation."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from robopg.arm import ArmSource, Randomisation
from robopg.arrays import Singles
from robopg.errors import InputError, RobopgError
from robopg.policy import Policy
from robopg.simulate.environments import Environments, gymnasium_environments, plain_id, sizes
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.smoothness import Smoothness
from robopg.simulate.tasks import TaskSource

Witness = Callable[[TaskVectorEnv, dict[str, Any]], None]
"""It is shown the arms and the info after every step."""


@dataclass(frozen=True)
class Score:
    episodes: int
    mean_return: float
    success_rate: float | None
    """None where the environment reports no `is_success`."""
    rms_error: float | None = None
    """From the goal, over the time that is judged at each episode's end, m. None for a Gymnasium task."""
    rms_action_change: float | None = None
    """From one decision to the next, with actions from −1 to 1."""
    rms_acceleration_share: float | None = None
    rms_jerk_share: float | None = None
    """Of the commands, over all ticks and joints, as shares of the limits. These three are for arms, in `evaluate`."""


def score(
    envs: Environments, act: Callable[[Singles], Singles], episodes: int, seed: int, witnesses: Sequence[Witness] = ()
) -> Score:
    """Each round counts every copy's first episode only, so that short episodes are not counted more often."""
    returns: list[float] = []
    successes: list[bool] = []
    errors: list[float] = []
    judged = False
    while len(returns) < episodes:
        observation, _ = envs.reset(seed=None if returns else seed)
        running, total, success = np.ones(envs.num_envs, bool), np.zeros(envs.num_envs), np.zeros(envs.num_envs, bool)
        while running.any():
            observation, reward, terminated, truncated, info = envs.step(act(np.asarray(observation, np.float32)))
            total += reward * running
            if "is_success" in info:
                judged, success = True, np.where(running, info["is_success"], success)
            if isinstance(envs, TaskVectorEnv):
                errors.extend(info.get("distance", ()) if envs.task.judged else ())
                for witness in witnesses:
                    witness(envs, info)
            running &= ~(terminated | truncated)
        if not np.isfinite(total).all():
            raise RobopgError("The environment gave a reward that is not finite.")
        returns.extend(total)
        successes.extend(success)
    success_rate = float(np.mean(successes[:episodes])) if judged else None
    rms_error = float(np.sqrt(np.mean(np.square(errors[:episodes])))) if errors else None
    return Score(episodes, float(np.mean(returns[:episodes])), success_rate, rms_error)


def evaluate(
    policy: str | Path,
    *,
    episodes: int = 100,
    seed: int = 0,
    arm: ArmSource | None = None,
    env: str | None = None,
    task: TaskSource | None = None,
    randomisation: Randomisation | None = None,
    watched: bool = False,
    witnesses: Sequence[Witness] = (),
) -> Score:
    """Run a policy file on the task in its contract, with noise, delay and randomised dynamics.

    `arm` swaps in other dynamics or tighter limits; `env` names the Gymnasium task, for a policy with no arm.
    `task` is needed for a task of your own. `randomisation` takes the place of the arm file's. If `watched`,
    and always at a table, an episode fails where a driver would stop the arm for straying from its command.
    """
    if not 1 <= episodes <= 1_000_000 or seed < 0:
        raise InputError(f"episodes must be 1 to 1,000,000 and seed 0 or more; got {episodes} and {seed}.")
    loaded = Policy(policy, seed=seed)
    contract = loaded.contract
    unseen = int(np.random.default_rng([seed, 3]).integers(2**62))  # or, as copy i gets it plus i, seeds would overlap
    if not (arm or task or randomisation or watched or witnesses or contract.control):
        name = env or plain_id(contract.origin.env or "")
        with closing(gymnasium_environments(name, min(episodes, 10))) as envs:
            if sizes(envs) != (contract.observation_size, contract.action_size, contract.choices):
                spaces = f"{sizes(envs)[0]} observations and the actions {envs.single_action_space}"
                raise InputError(f"{loaded.path} does not fit {name}, which has {spaces}.")
            return score(envs, loaded, episodes, unseen)
    if env:
        raise InputError("env is only for a policy with no arm, and arm only for one with an arm.")
    arm, count, smoothness = arm or contract.arm_section()[0].arm, min(episodes, 250), Smoothness()
    arms = TaskVectorEnv(count, arm, task, policy=contract, randomisation=randomisation, watched=watched)
    result = score(arms, loaded, episodes, unseen, [smoothness, *witnesses])
    change, acceleration, jerk = smoothness.root_mean_squares(episodes)
    return replace(result, rms_action_change=change, rms_acceleration_share=acceleration, rms_jerk_share=jerk)
