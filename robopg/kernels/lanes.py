"""Lanes: eight numbers that a kernel treats as one, so that one pass over a function serves eight cases.

A function that is written for floats takes lanes as it stands, if it uses only arithmetic, comparisons, `abs`, `min`
and `max` of two, `math.sqrt`, `math.copysign` and `np.floor`, and decides with `where` and `every`, never a bare `if`.
The processor works on as many lanes at once as its vectors hold.
"""

import math

import numpy as np

from robopg.arrays import Floats, Singles
from robopg.kernels import inner

LANES = 8


def empty_parts(*shape: int) -> Floats:
    """`np.empty` with a last axis of `LANES` added, and placed so that no lanes straddle two lines of the cache."""
    room = np.empty((math.prod(shape) + 1) * LANES)
    first = -room.ctypes.data // room.itemsize % LANES
    return room[first : first - LANES].reshape(*shape, LANES)


def as_lanes(array: Floats) -> Floats:
    """A view of an array whose last axis is `LANES` long, with lanes in place of that axis."""
    raise TypeError("Lanes exist only in machine code.")


@inner
def gather(rows: Floats, first: int, parts: Floats) -> None:
    """Rows from `first` on, one into each lane of `parts`, which is (columns, LANES). Past the end, the last again."""
    for lane in range(LANES):
        row = rows[min(first + lane, len(rows) - 1)]
        for column in range(len(parts)):
            parts[column, lane] = row[column]


@inner
def scatter(parts: Floats, first: int, rows: Floats | Singles) -> None:
    """The way back from `gather`."""
    for lane in range(min(LANES, len(rows) - first)):
        for column in range(len(parts)):
            rows[first + lane, column] = parts[column, lane]


def where(condition: bool, yes: float, no: float) -> float:
    """For each lane."""
    return yes if condition else no


def every(condition: bool) -> bool:
    """Whether it holds in every lane."""
    return condition
