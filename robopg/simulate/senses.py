"""What a driver would know of a simulated episode."""

from collections.abc import Callable, Mapping

import numpy as np

from robopg.arm import Camera
from robopg.arrays import Floats, Singles
from robopg.control.history import History
from robopg.control.spec import GOAL, GRIPPER, PART, POSTURE, ControlSpec
from robopg.control.state import ArmState, Command, Input
from robopg.errors import InputError
from robopg.simulate.sight import Sight
from robopg.simulate.task import Fed, Moment, Task


class Senses:
    def __init__(
        self, spec: ControlSpec, task: Task, sense: Callable[[Moment], Mapping[str, Floats]], camera: Camera
    ) -> None:
        self._spec, self._task, self._sense, self._fed = spec, task, sense, spec.fed
        self._cameras = {name: task.inputs.get(name, Fed()).camera or camera for name in self._fed}
        self._asked_before = (spec.timing.delay - 1) * spec.arm.tick
        """From a request to the end of its step, s."""

    def reset(self, now: Moment, rng: np.random.Generator) -> None:
        self._sights = {name: Sight(self._cameras[name], value, 0.0, rng) for name, value in self._truth(now).items()}
        self._history, self._age = History(self._spec), np.full(len(now.position), self._spec.arm.tick)

    def state(self, position: Floats, velocity: Floats, command: Command, now: Moment, opening: Floats) -> ArmState:
        inputs, self._stale = {GOAL: Input(now.goal, self._age)}, None
        for name, value in (POSTURE, now.posture), (GRIPPER, opening[:, None]):
            if name in self._spec.inputs:
                inputs[name] = Input(value, self._age)
        for name, value in self._truth(now).items():
            if now.time:
                self._sights[name].shown(now.time, value)
            inputs[name] = self._sights[name].seen(now.time - self._asked_before)
            stale = inputs[name].age > (self._fed[name].max_age or np.inf)
            self._stale = stale if self._stale is None else self._stale | stale
        return self._history.completed(ArmState(position, velocity, self._age, command, inputs))

    def heeded(self, actions: Singles) -> Singles:
        """NaN, which holds the arm, where an input was too old for a driver to ask at all."""
        if self._stale is not None:
            actions = np.where(self._stale[:, None], np.float32(np.nan), actions)
        self._history.acted(actions)
        return actions

    def _truth(self, now: Moment) -> dict[str, Floats]:
        if not self._fed:
            return {}
        known, truth = {GOAL: now.goal, PART: now.part} | dict(self._sense(now)), {}
        for name, each in self._fed.items():
            value = np.array(known.get(name, ()), float)
            truth[name] = value[..., : each.size] if name == PART else value
            if truth[name].shape != (shape := (len(now.position), each.size)):
                raise InputError(f"{type(self._task).__name__}.sense must give {name!r}, with the shape {shape}.")
        return truth
