"""Calling a user's task. What it raises is told with its file and line, and what it gives is checked."""

import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from robopg.arrays import Bools, Floats
from robopg.control.goals import Goals
from robopg.control.terms import POSE
from robopg.errors import InputError, RobopgError
from robopg.simulate.task import Moment, Start, Task

_OURS = f"{Path(__file__).parents[1]}/", "<frozen "
_INSTALLED = sysconfig.get_path("purelib"), sysconfig.get_path("platlib")
_LIBRARIES = sysconfig.get_path("stdlib"), *_INSTALLED


@contextmanager
def blamed(name: str) -> Iterator[None]:
    """The user's own code may fail in any way. From Python, the whole traceback is in the error's cause."""
    try:
        yield
    except RobopgError:
        raise
    except Exception as error:
        frames = [it for it in traceback.extract_tb(error.__traceback__) if not it.filename.startswith(_OURS)]
        # The innermost that is no library's; if their own package is installed as one, the first that we called.
        own = [it for it in frames if not it.filename.startswith(_LIBRARIES)][-1:]
        own = own or [it for it in frames if it.filename.startswith(_INSTALLED)][:1]
        place, text = "".join(f"{it.filename}, line {it.lineno}: " for it in own), str(error)
        if isinstance(error, SyntaxError):
            place, text = f"{error.filename}, line {error.lineno}: ", error.msg
        raise InputError(f"{place}{name} raised {type(error).__name__}: {' '.join(text.split())}") from error


class Checked:
    """Stands in for a user's task in an episode. The task gets copies, which it may keep or change."""

    def __init__(self, task: Task) -> None:
        self._task, self._arm, self._name = task, task.arm, type(task).__name__

    def start(self, goals: Goals, count: int, rng: np.random.Generator, training: bool) -> Start:
        with blamed(name := f"{self._name}.start"):
            start = self._task.start(goals, count, rng, training)
        if not isinstance(start, Start):
            raise InputError(f"{name} must return a Start, as super().start(...) does, not {type(start).__name__}.")
        return Start(
            _array(start.position, (count, len(self._arm.joints)), f"{name}'s position"),
            _array(start.goal, (count, goals.task.goal_size), f"{name}'s goal"),
            _array(start.part, (count, POSE), f"{name}'s part") if self._arm.part else None,
            _array(start.opening, (count,), f"{name}'s opening"),
            _array(start.closing, (count,), f"{name}'s closing") != 0,
        )

    def reward(self, now: Moment) -> Floats:
        return _array(self._asked(self._task.reward, now), now.force.shape, f"{self._name}'s reward")

    def success(self, now: Moment) -> Bools | None:
        if type(self._task).success is Task.success:
            return None
        verdict = _array(self._asked(self._task.success, now), now.force.shape, f"{self._name}'s success")
        if not np.isin(verdict, (0, 1)).all():
            raise InputError(f"{self._name}'s success must be true or false for each arm.")
        return verdict != 0

    def sense(self, now: Moment) -> Mapping[str, Floats]:
        truth, inputs = self._asked(self._task.sense, now), self._task.inputs
        if not isinstance(truth, Mapping):
            raise InputError(f"{self._name}.sense must return a dict of inputs' values, not {type(truth).__name__}.")
        if strays := truth.keys() - inputs.keys():
            raise InputError(f"{self._name}.sense gives {strays.pop()!r}, and its inputs are {', '.join(inputs)}.")
        return {
            name: _array(value, (len(now.force), inputs[name].size), f"{self._name}.sense's {name!r}")
            for name, value in truth.items()
        }

    def _asked(self, method: Callable[[Moment], object], now: Moment) -> Any:
        with blamed(f"{self._name}.{getattr(method, '__name__', 'method')}"):
            return method(Moment._make(map(copy, now)))


def _array(value: object, shape: tuple[int, ...], name: str) -> Floats:
    if value is None:
        raise InputError(f"{name} is None. Is a return missing?")
    try:
        array = np.asarray(value).astype(float, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of real numbers: {error}") from error
    if array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}. With a row for each of the arms, it needs {shape}.")
    if not (finite := np.isfinite(array)).all():
        raise InputError(f"{name} is {array[~finite][0]}, and must be finite.")
    return array
