"""A case, and its times."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from benchmarks.everything.inputs import Inputs
from robopg.errors import RobopgError

Way = Callable[[Inputs, int], list[Any] | Callable[[], object]]
"""Given a size, it makes what it needs, untimed. It returns robopg's arguments, or the call to time."""

_RUNS, _ENOUGH = 3, 0.5
"""The fastest of so many runs counts, but no run follows once they have taken this long, s."""


class Case(NamedTuple):
    name: str
    counted: str = ""
    """What its size is a count of."""
    small: int = 1
    usual: int | None = None
    """None: its input has no size, or runs in real time."""
    grpc: Way | None = None
    command: Way | None = None
    python: Way | None = None
    small_only: tuple[str, ...] = ()
    """The ways that get only the small input, since they take long and do the same work as another."""


class Timing(NamedTuple):
    way: str
    seconds: dict[int, float]
    """By size."""


def processor_time() -> float:
    """Of this process and its children that have ended, so not of a server."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timings(case: Case, inputs: Inputs, clock: Callable[[], float], quick: bool) -> Iterator[Timing]:
    """A command is not timed at the usual size, since starting up would hide its growth."""
    ways = {name: way for name in ("command", "grpc", "python") if (way := getattr(case, name))}
    sized = [name for name in ways if case.usual and not quick and name not in case.small_only]
    for name, way in ways.items():
        sizes = [case.small]
        if case.usual and name in sized:
            sizes += [case.usual] * (name != "command") + [10 * case.usual]
        seconds = {size: _fastest(partial(way, inputs, size), clock) for size in dict.fromkeys(sizes)}
        yield Timing(name, seconds)


def _fastest(prepare: Callable[[], Any], clock: Callable[[], float]) -> float:
    times, waited = [], 0.0
    while len(times) < _RUNS and waited < _ENOUGH:
        call = partial(_run, work) if isinstance(work := prepare(), list) else work
        start, began = clock(), time.monotonic()
        call()
        times.append(clock() - start)
        waited += time.monotonic() - began
    return min(times)


def _run(arguments: list[Any]) -> None:
    command = [sys.executable, "-m", "robopg", *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RobopgError(f"Exit status {done.returncode}: {(done.stdout + done.stderr).strip()[-400:]}")
