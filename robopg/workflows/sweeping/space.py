"""The settings that a sweep varies, and the values that each may take."""

import math
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from robopg.errors import InputError
from robopg.learn import Run
from robopg.settings import Settings, merged

_MOST_CHOICES, _LARGEST = 100, 1e12
_FIXED = {
    **dict.fromkeys(["arm", "task", "env"], "scores on different tasks cannot be compared"),
    "seed": "give seeds instead",
    "save_every": "it does not change what is learnt",
}


class Range(Settings):
    low: int | float
    high: int | float
    """Both ends are included. They are whole numbers where the setting is one."""
    log: bool = False
    """Spread the draws evenly over orders of magnitude."""


Space = dict[str, Range | list[Any]]
"""By dotted name, in alphabetical order."""


def read_space(table: Mapping[str, Any]) -> Space:
    space: Space = {}
    for name, values in flat(table):
        if name in _FIXED:
            raise InputError(f"{name} cannot be searched: {_FIXED[name]}.")
        if name in space:
            raise InputError(f"{name} is there twice.")
        space[name] = _range(name, values) if isinstance(values, Mapping) else _choices(name, values)
    return dict(sorted(space.items()))


def combinations(space: Space) -> float:
    def count(values: Range | list[Any]) -> float:
        if isinstance(values, list):
            return len(values)
        return values.high - values.low + 1.0 if isinstance(values.low, int) else math.inf

    return math.prod(map(count, space.values()))


def flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A run's settings, by dotted name."""
    for name, value in settings.items():
        if isinstance(value, Mapping) and name in Run.model_fields and _is_table(name):
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
        else:
            yield name, value


def nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `flat`."""
    result: dict[str, Any] = {}
    for name, value in settings.items():
        table, _, inner = name.partition(".")
        result = merged(result, {table: {inner: value} if inner else value})
    return result


def _is_table(name: str) -> bool:
    return isinstance(Run.model_fields[name].default, Settings)


def _checked(name: str, value: Any) -> Any:
    """As a run would take it, and as JSON stores it."""
    run = Run.parse(nested({name: value}), "")
    value = reduce(getitem, name.split("."), run.model_dump(mode="json"))
    if isinstance(value, dict):
        raise InputError(f"{name} is a table. Search its settings one by one, as {name}.NAME.")
    return value


def _choices(name: str, values: Any) -> list[Any]:
    if not isinstance(values, list | tuple) or not 1 <= len(values) <= _MOST_CHOICES:
        raise InputError(f"{name} needs a list of 1 to {_MOST_CHOICES} choices, or {{ low = ..., high = ... }}.")
    choices = [_checked(name, value) for value in values]
    for choice in choices:
        if choices.count(choice) > 1:
            raise InputError(f"{name} lists {choice} twice.")
    return choices


def _range(name: str, values: Mapping[str, Any]) -> Range:
    log = Range.parse(values, name).log
    low, high = (_checked(name, values[end]) for end in ("low", "high"))
    if type(low) not in (int, float):
        raise InputError(f"{name} is not a number, so it needs a list of choices.")
    if not -_LARGEST <= low < high <= _LARGEST:
        raise InputError(f"{name}: low must be below high, and both within ±{_LARGEST:g}; got {low} and {high}.")
    if log and low <= 0:
        raise InputError(f"{name}: with log, low must be above 0.")
    return Range(low=low, high=high, log=log)
