"""The ways in which a true arm may differ from its arm file, and how far a stress test turns each."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np

from robopg.arm import Randomisation
from robopg.settings import Settings
from robopg.simulate.episodes import TaskVectorEnv
from robopg.simulate.task import Fed

FACTOR = "×"
_PAST = 1.5
"""A dial goes at least so many times as far from no difference as its training range does."""
_Changed = TypeVar("_Changed", bound=Settings)


class Dial(NamedTuple):
    setting: str
    """Of `Randomisation`."""
    unit: str
    values: tuple[float, ...]

    def range_in(self, ranges: Randomisation) -> tuple[float, float]:
        """A setting that is one number is the most that is drawn."""
        found = attrgetter(self.setting)(ranges)
        return found if isinstance(found, tuple) else (0.0, found)

    def set_to(self, value: float, ranges: Randomisation) -> Randomisation:
        return _with(ranges, self.setting, value)

    def past(self, ranges: Randomisation) -> "Dial":
        """Stretched, if need be, to go well past its range."""
        ends, values = np.array(self.range_in(ranges)), np.array(self.values)
        if self.unit == FACTOR:
            values **= max(1, *(_PAST * np.log(ends) / np.log(values[[0, -1]])))
        else:
            values *= max(1, _PAST * ends[1] / values[-1])
        return self._replace(values=tuple(float(f"{value:.3g}") for value in values))


def dials_for(envs: TaskVectorEnv) -> Iterator[Dial]:
    """Those that act on this task. A task's own camera, such as that of `track`, is not the arm file's to set."""
    load = float(f"{envs.arm.column('link.mass').sum() / 20:.1g}")
    yield Dial("mass", FACTOR, (0.5, 0.65, 0.8, 1, 1.2, 1.4, 1.7, 2))
    yield Dial("payload", "kg", _steps(load))
    yield Dial("friction", FACTOR, (0.125, 0.5, 1, 2, 3, 5, 8))
    yield Dial("gains", FACTOR, (0.25, 0.4, 0.6, 1, 1.6, 2.5, 4))
    yield Dial("backlash", "rad", _steps(0.01))
    yield Dial("offset", "rad", _steps(0.005))
    yield Dial("delay", "s", _steps(0.03))
    yield Dial("jitter", "s", _steps(0.03))
    if envs.arm.part:
        yield Dial("part_mass", FACTOR, (0.2, 0.5, 1, 2, 5, 12))
        yield Dial("part_friction", FACTOR, (0.2, 0.5, 1, 1.5, 2.5, 4))
    if any(envs.rules.inputs.get(name, Fed()).camera is None for name in envs.control.spec.fed):
        yield Dial("camera.delay", "s", _steps(0.05))
        yield Dial("camera.bias", "m", _steps(0.005))
        yield Dial("camera.hidden", "s", _steps(0.25))


def _steps(size: float) -> tuple[float, ...]:
    return tuple(size * count for count in range(7))


def _with(settings: _Changed, path: str, value: float) -> _Changed:
    name, _, rest = path.partition(".")
    old = getattr(settings, name)
    new = _with(old, rest, value) if rest else (value, value) if isinstance(old, tuple) else value
    return settings.model_copy(update={name: new})
