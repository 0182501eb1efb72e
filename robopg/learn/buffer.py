"""The replay buffer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from robopg.arrays import Bools, Floats, Integers, Singles, kernel


class Batch(NamedTuple):
    observation: Tensor
    action: Tensor
    reward: Tensor
    """Σ γᵏ·rₜ₊ₖ over the n steps, or fewer where the episode ended."""
    discount: Tensor
    """γⁿ, the weight of the value at `next_observation`. Zero after a termination, but not after a time limit."""
    next_observation: Tensor


@kernel()
def _returns(
    rewards: Singles, terminated: Bools, valid: Bools, rows: Integers, envs: Integers, n_step: int, gamma: float
) -> tuple[Singles, Singles, Integers]:
    total, discount, last = np.zeros(len(rows), np.float32), np.ones(len(rows), np.float32), rows.copy()
    for index, env in enumerate(envs):
        for _ in range(n_step):
            row = last[index]
            if not valid[row, env]:
                break
            total[index] += discount[index] * rewards[row, env]
            discount[index] *= 0.0 if terminated[row, env] else gamma
            last[index] = (row + 1) % len(rewards)
    return total, discount, last


class ReplayBuffer:
    """A ring of rows, one for each step of all the copies. Each observation is stored once.

    The row after an episode's end holds its final observation and no transition, which is how Gymnasium's vector
    environments deliver it. That gap also stops n-step returns at the episode's end.
    """

    def __init__(self, capacity: int, envs: int, observation_size: int, action_size: int) -> None:
        shape = (capacity // envs + 1, envs)
        self._arrays: dict[str, NDArray[Any]] = {
            "observation": np.zeros((*shape, observation_size), np.float32),
            "action": np.zeros((*shape, action_size), np.float32),
            "reward": np.zeros(shape, np.float32),
            "terminated": np.zeros(shape, bool),
            "valid": np.zeros(shape, bool),
        }
        self._length, self._envs = shape
        self._written = 0

    def begin(self, observation: Singles) -> None:
        """Start a row: after a reset, or through `add`."""
        row = self._written % self._length
        self._arrays["observation"][row], self._arrays["valid"][row] = observation, False
        self._written += 1

    def add(self, action: Singles, reward: Floats, terminated: Bools, valid: Bools, next_observation: Singles) -> None:
        """`valid` is false for the copies that spent this step on their reset."""
        row = (self._written - 1) % self._length
        for name, value in (("action", action), ("reward", reward), ("terminated", terminated), ("valid", valid)):
            self._arrays[name][row] = value
        self.begin(next_observation)

    def sample(self, size: int, n_step: int, gamma: float, rng: np.random.Generator) -> tuple[Singles, ...]:
        """The fields of a `Batch`, drawn evenly from the transitions."""
        observations, actions, rewards, terminated, valid = self._arrays.values()
        cells = np.empty(0, np.int64)
        while len(cells) < size:
            drawn = rng.integers(min(self._written, self._length) * self._envs, size=size + size // 8)
            cells = np.concatenate([cells, drawn[valid.ravel()[drawn]]])
        rows, envs = np.divmod(cells[:size], self._envs)
        total, discount, last = _returns(rewards, terminated, valid, rows, envs, n_step, gamma)
        return observations[rows, envs], actions[rows, envs], total, discount, observations[last, envs]

    def contents(self) -> dict[str, NDArray[Any]]:
        """The rows in use, oldest first."""
        if self._written <= self._length:
            return {name: array[: self._written] for name, array in self._arrays.items()}
        return {name: np.roll(array, -self._written, axis=0) for name, array in self._arrays.items()}

    def restore(self, contents: dict[str, NDArray[Any]]) -> None:
        self._written = min(len(contents["valid"]), self._length)
        for name, array in self._arrays.items():
            array[: self._written] = contents[name][-self._written :]
