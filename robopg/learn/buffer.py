"""The replay buffer."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from robopg.arrays import Bools, Floats, Integers, Singles


class Batch(NamedTuple):
    observation: Tensor
    action: Tensor
    reward: Tensor
    """Σ γᵏ·rₜ₊ₖ over the n steps, or fewer where the episode ended."""
    discount: Tensor
    """γⁿ, the weight of the value at `next_observation`. Zero after a termination, but not after a time limit."""
    next_observation: Tensor


def batch_at(tables: Mapping[str, Tensor], cells: Tensor, n_step: int, gamma: float) -> Batch:
    """The transitions that start at `cells`, from a buffer's `tables`."""
    length, envs = tables["valid"].shape

    def at(name: str, index: Tensor) -> Tensor:
        return tables[name].flatten(0, 1).index_select(0, index)

    reward, discount = at("reward", cells), ~at("terminated", cells) * gamma
    last = (cells + envs) % (length * envs)
    for _ in range(n_step - 1):
        goes_on = at("valid", last)
        reward = reward.addcmul(discount, at("reward", last) * goes_on)
        discount = discount.where(~goes_on, discount * gamma * ~at("terminated", last))
        last = (last + envs * goes_on) % (length * envs)
    return Batch(at("observation", cells), at("action", cells), reward, discount, at("observation", last))


class ReplayBuffer:
    """A ring of rows on the learner's device, one for each step of all the copies. Each observation is stored once.

    The row after an episode's end holds its final observation and no transition, which is how Gymnasium's vector
    environments deliver it. That gap also stops n-step returns at the episode's end.
    """

    def __init__(self, capacity: int, envs: int, observation_size: int, action_size: int, device: str = "cpu") -> None:
        shape = (capacity // envs + 1, envs)
        arrays: dict[str, NDArray[Any]] = {  # numpy's zeros take no memory until they are written to
            "observation": np.zeros((*shape, observation_size), np.float32),
            "action": np.zeros((*shape, action_size), np.float32),
            "reward": np.zeros(shape, np.float32),
            "terminated": np.zeros(shape, bool),
            "valid": np.zeros(shape, bool),
        }
        self._arrays, self._device = arrays, device
        self.tables = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        """For `batch_at`: the same memory on a processor, and a copy that is kept up on a GPU."""
        self._length, self._envs = shape
        self._written = 0

    def begin(self, observation: Singles) -> None:
        """Start a row: after a reset, or through `add`."""
        self._written += 1
        self._write((self._written - 1) % self._length, observation=observation, valid=False)

    def add(self, action: Singles, reward: Floats, terminated: Bools, valid: Bools, next_observation: Singles) -> None:
        """`valid` is false for the copies that spent this step on their reset."""
        row = (self._written - 1) % self._length
        self._write(row, action=action, reward=reward, terminated=terminated, valid=valid)
        self.begin(next_observation)

    def _write(self, rows: int | slice, **values: ArrayLike) -> None:
        for name, value in values.items():
            self._arrays[name][rows] = value
            if self._device != "cpu":
                self.tables[name][rows] = torch.from_numpy(self._arrays[name][rows])

    def draw(self, size: int, rng: np.random.Generator) -> Integers:
        """Cells for `batch_at`, drawn evenly from the transitions."""
        cells, valid = np.empty(0, np.int64), self._arrays["valid"].ravel()
        while len(cells) < size:
            drawn = rng.integers(min(self._written, self._length) * self._envs, size=size + size // 8)
            cells = np.concatenate([cells, drawn[valid[drawn]]])
        return cells[:size]

    def contents(self) -> dict[str, NDArray[Any]]:
        """The rows in use as they lie, since putting them in order would take as much memory again."""
        oldest = self._written % self._length if self._written > self._length else 0
        return {name: array[: self._written] for name, array in self._arrays.items()} | {"oldest": np.array(oldest)}

    def restore(self, contents: Mapping[str, NDArray[Any]]) -> None:
        rows = len(contents["valid"])
        self._write(slice(rows), **{name: contents[name] for name in self._arrays})
        self._written = rows + int(contents.get("oldest", 0))
