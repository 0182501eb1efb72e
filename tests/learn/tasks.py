"""Small tasks with known best returns. `tests.learn.tasks:ID` names one, also to A3C's workers."""

import os

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete

from robopg.learn import optimiser


class Steer(gymnasium.Env):
    """Push x to zero in 5 steps, at a cost of |x| each. Standing still returns −3.75, and the best policy over −0.5."""

    observation_space = Box(-9, 9, (1,))

    def __init__(self, actions, push):
        self.action_space, self._push = actions, push

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(0.5, 1) * self.np_random.choice([-1, 1])
        return self._seen(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        self.x += float(np.clip(self._push(action), -1, 1))
        return self._seen(), -abs(self.x), False, False, {}

    def _seen(self):
        return np.array([self.x], np.float32)


class Named(Steer):
    observation_space = Dict(x=Box(-9, 9, (1,)), decoy=Box(-9, 9, (2,)), sign=Discrete(2))

    def _seen(self):
        return {"x": super()._seen(), "decoy": np.ones(2, np.float32), "sign": int(self.x > 0)}


class Counter(gymnasium.Env):
    """It shows and pays the step's number, and ends at the third: by falling, or else by the time limit."""

    observation_space, action_space = Box(0, 9, (1,)), Box(-1, 1, (1,))

    def __init__(self, falls):
        self._falls = falls

    def reset(self, *, seed=None, options=None):
        self._step = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self._step += 1
        return np.full(1, self._step, np.float32), float(self._step), self._falls and self._step == 3, False, {}


class Spoiling(Steer):
    """Its reward is not finite from its 1,500th step."""

    steps = 0

    def step(self, action):
        self.steps += 1
        seen, reward, *rest = super().step(action)
        return seen, reward if self.steps < 1500 else np.nan, *rest


def steering(name, actions, push, kind=Steer):
    gymnasium.register(name, lambda: kind(actions, push), max_episode_steps=5, disable_env_checker=True)


steering("Steer-v0", Box(10, 30, (1,)), lambda action: action[0] / 10 - 2)
steering("Choose-v0", Discrete(5, start=-2), lambda action: [-0.7, -0.1, 0, 0.1, 0.7][action + 2])
steering("Unbounded-v0", Box(-np.inf, np.inf, (1,)), lambda action: action[0])
steering("HalfBounded-v0", Box(0, np.inf, (2,)), lambda action: action[0] - action[1])
steering("Matrix-v0", Box(-1.1, 1.1, (2, 2), np.float64), lambda action: action[1, 0])
steering("Named-v0", Box(-1, 1, (1,)), lambda action: action[0], Named)
steering("Several-v0", MultiDiscrete([2, 3]), sum)
steering("Spoiling-v0", Box(-1, 1, (1,)), lambda action: action[0], Spoiling)
gymnasium.register("Falls-v0", lambda: Counter(True), max_episode_steps=9)
gymnasium.register("Lasts-v0", lambda: Counter(False), max_episode_steps=3)


def flipped_adam(weights, name, gradient, rate, adam=optimiser._adam):
    """The actor steps against its gradient."""
    return adam(weights, name, -gradient if name == "actor" else gradient, rate)


if os.environ.get("FLIP_THE_ACTOR"):  # the way into a worker
    optimiser._adam = flipped_adam
