"""A user's environment, stepped while a record is kept of its observation and of ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from robopg.adopting.mapping import Mapping
from robopg.adopting.truth import Truth, Witness
from robopg.arrays import Floats
from robopg.control.history import History
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.errors import InputError

_SUSPECTS = (
    *("joint_position", "joint_velocity", "tool_position", "tool_velocity", "input(goal)", "tool_error(goal)"),
    *("command_lead", "input(action@1)", "input(action@2)"),
)
"""Terms that a column may turn out to be."""


class Trials:
    def __init__(self, env: Any, mapping: Mapping) -> None:
        self.mapping, self._env, space = mapping, env, env.action_space
        found, declared = (env.observation_space.shape, space.shape), ((len(mapping.columns),), (mapping.action.size,))
        if found != declared or not isinstance(space, Box):
            raise InputError(
                f"The environment has {found[0][0]} observations and the actions {space}; the contract has "
                f"{declared[0][0]} and {declared[1][0]}."
            )
        self.bounds = np.array([space.low, space.high], float)
        self.spec = mapping.observing(_SUSPECTS)
        self._witness, self._step, self._seed = Witness(env.unwrapped, mapping), ControlStep(self.spec), 0
        self.ours: list[Floats] = []
        """The policy's observation, and then the other suspects."""
        self.theirs: list[Floats] = []
        self.truths: list[Truth] = []
        self.periods: list[float] = []
        self.fallen = False
        """Whether the episode is over, and not just out of time."""

    def reset(self) -> Truth:
        self._seed, self.fallen, self._history = self._seed + 1, False, History(self.spec)
        observation, truth = _tried(self._env.reset, seed=self._seed)[0], _tried(self._witness)
        self._command = Command.at_rest(truth["position"][None])
        return self._note(observation, truth)

    def step(self, action: Floats) -> Truth:
        """`action` is the environment's."""
        action, before, channel = np.clip(action, *self.bounds), self.truths[-1], self.mapping.action.channel
        observation, _, self.fallen, _, _ = _tried(self._env.step, action.astype(np.float32))
        truth, ours, last = _tried(self._witness), self.mapping.action.ours(action), self._command
        self.periods.append((truth["time"] - before["time"]).item())
        self._history.acted(ours[None])
        origin = {"zero": 0, "command": last.position, "measured": before["position"]}[channel.origin]
        position = np.atleast_2d(origin + np.add(channel.offset, channel.scale * ours[: len(channel.scale)]))
        velocity = (position - last.position) / self.spec.period
        self._command = Command(position, velocity, (velocity - last.velocity) / self.spec.period)
        return self._note(observation, truth)

    def column(self, name: str) -> Floats:
        return np.array([truth[name] for truth in self.truths])

    def _note(self, observation: Floats, truth: Truth) -> Truth:
        now = np.zeros(1)
        inputs = {name: Input(truth[name][None], now) for name in self.spec.inputs if "@" not in name}
        state = ArmState(truth["position"][None], truth["velocity"][None], now, self._command, inputs)
        self.ours.append(self._step.observe(self._history.completed(state))[0].astype(float))
        self.theirs.append(np.array(observation, float))
        self.truths.append(truth)
        if self.theirs[-1].shape != self.theirs[0].shape or not np.isfinite(self.theirs[-1]).all():
            raise InputError("The environment gave an observation that is not finite, or not of its own shape.")
        return truth


def _tried(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return call(*arguments, **options)
    except InputError:
        raise
    except Exception as error:  # the user's own code, which may fail in any way
        raise InputError(f"The environment failed: {type(error).__name__}: {error!s:.300}") from error
