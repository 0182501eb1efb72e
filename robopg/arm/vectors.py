"""Vectors and quaternions as tuples, which kernels keep in registers."""

import math

import numpy as np

from robopg.arrays import Floats
from robopg.kernels import inner

Triple = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
ZERO = (0.0, 0.0, 0.0)
_SERIES = tuple((1 / math.factorial(n), 1 / math.factorial(n + 1)) for n in range(20, -1, -2))


@inner
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def plus(a: Triple, b: Triple, scale: float) -> Triple:
    """a + scale·b."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inner
def triple(values: Floats, first: int) -> Triple:
    return values[first], values[first + 1], values[first + 2]


@inner
def put(values: Floats, first: int, vector: Triple) -> None:
    values[first], values[first + 1], values[first + 2] = vector


@inner
def turn_about(axis: Triple, angle: float) -> Quaternion:
    """By Taylor's series, which is exact to rounding up to a quarter turn and, unlike `math.sin`, takes lanes."""
    half = angle / 2 - math.pi * np.floor(angle * (1 / math.tau) + 0.5)  # −q is the same turn as q
    cosine, sine, square = 0.0, 0.0, half * half
    for even, odd in _SERIES:
        cosine, sine = even - square * cosine, odd - square * sine
    sine *= half
    return cosine, sine * axis[0], sine * axis[1], sine * axis[2]


@inner
def rotate(turn: Quaternion, vector: Triple) -> Triple:
    twist = cross(turn[1:], vector)
    return plus(plus(vector, twist, 2 * turn[0]), cross(turn[1:], twist), 2.0)


@inner
def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    x, y, z = plus(plus(cross(a[1:], b[1:]), b[1:], a[0]), a[1:], b[0])
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3], x, y, z
