"""The turn and shift that best take one set of points onto another, and why none does."""

from typing import Any, NamedTuple

import numpy as np

from robopg.arm import Placement
from robopg.arm.vectors import compose
from robopg.arrays import Floats
from robopg.control.task import length
from robopg.errors import InputError, RobopgError

FEWEST = 5
"""Three fix a frame, a fourth shows that one is wrong, and a fifth shows which."""
_THIN = 0.015
"""Points whose root mean square distance from a line or a plane is less count as on it, m."""
_WIDEST, _CLEAR_OF_THE_PLANE = 5.0, 0.05
_SCALE_ERROR, _STANDS_OUT = 0.05, 4


class OutlierError(RobopgError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


class Fit(NamedTuple):
    placement: Placement
    residuals: Floats
    left_out: Floats
    """Each point's error by the fit of all the others, m."""


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def aligned(inner: Floats, outer: Floats) -> tuple[Floats, Floats]:
    """The inner frame's pose by least squares, and each point's error.

    For a unit q, |b − q·a·q*| = |b·q − q·a|, which is linear in q: the best q is the last singular vector.
    """
    zeros = np.zeros(len(inner))
    a: Any = (zeros, *(inner - inner.mean(axis=0)).T)
    b: Any = (zeros, *(outer - outer.mean(axis=0)).T)
    units: Any = np.eye(4)
    columns = [np.subtract(compose(b, unit), compose(unit, a)).ravel() for unit in units]
    turn = np.linalg.svd(np.transpose(columns), full_matrices=False)[2][-1]
    turned = Placement(orientation=turn.tolist()).outward(inner)
    shift = (outer - turned).mean(axis=0)
    return np.r_[shift, np.copysign(1, turn[0]) * turn], length(turned + shift - outer)


def check_marks(points: Floats, whose: str) -> None:
    """Whether these could fix a frame, even with any one left out."""
    if len(points) < FEWEST:
        raise InputError(f"It takes {FEWEST} points or more to find a camera and check the result, not {len(points)}.")
    if (span := np.median(_gaps(points))) > _WIDEST:
        raise InputError(f"The {whose} points are some {span:.0f} m apart. Are they in millimetres? Give metres.")
    if min(_spread(np.delete(points, index, 0))[0][1] for index in range(len(points))) < _THIN:
        raise InputError(
            f"The {whose} points lie along one line, or all but one do, and a camera could be turned any way about "
            "it. Spread them over the whole working area."
        )


def fitted(seen: Floats, touched: Floats, tolerance: float, shoulder: Floats) -> Fit:
    """The camera's frame, from points in it and the same in the base frame. `shoulder` is where the arm stands."""
    check_marks(seen, "camera's")
    check_marks(touched, "arm's")
    pose, residuals = aligned(seen, touched)
    others = [aligned(np.delete(seen, index, 0), np.delete(touched, index, 0)) for index in range(len(seen))]
    guesses = [
        Placement(orientation=it[3:].tolist()).outward(a) + it[:3] for (it, _), a in zip(others, seen, strict=True)
    ]
    left_out, without = length(guesses - touched), np.array([rms(errors) for _, errors in others])
    worst, scale = int(without.argmin()), np.median(_gaps(seen)) / np.median(_gaps(touched))
    if rms(residuals) > tolerance / 2 > rms(aligned(seen * [-1, 1, 1], touched)[1]):
        raise RobopgError("The camera's axes are mirrored: one has the wrong sign, or two are swapped.")
    if without[worst] <= tolerance / 2 and left_out[worst] > max(tolerance, _STANDS_OUT * without[worst]):
        raise OutlierError(
            worst,
            f"Point {worst + 1} is {left_out[worst] * 1e3:.0f} mm from where the others put it, and they agree to "
            f"{without[worst] * 1e3:.1f} mm. Measure it again, or leave it out.",
        )
    if rms(left_out) > tolerance:
        cause = "Check that the rows pair the same marks, and the arm's calibration and tool point."
        if abs(scale - 1) > _SCALE_ERROR and rms(aligned(seen / scale, touched)[1]) < rms(residuals) / 2:
            cause = f"The camera's distances are {scale:.3g} times the arm's: check its unit, or its marker's size."
        raise RobopgError(
            f"A point that is left out of the fit is missed by {rms(left_out) * 1e3:.1f} mm, over the tolerance of "
            f"{tolerance * 1e3:g} mm. {cause}"
        )
    if rms(aligned(seen * [-1, 1, 1], touched)[1]) <= tolerance:
        _check_side(touched, pose[:3], shoulder)
    return Fit(Placement.at(pose.round(6) + 0.0), residuals, left_out)


def _check_side(touched: Floats, camera: Floats, shoulder: Floats) -> None:
    """Points on one plane fit just as well with mirrored axes, which put the camera behind that plane."""
    middle, normal = touched.mean(axis=0), _spread(touched)[1][2]
    front = normal[2] if abs(normal[2]) > 0.7 else (shoulder - middle) @ normal
    if np.sign(front) * (camera - middle) @ normal < _CLEAR_OF_THE_PLANE:
        raise RobopgError(
            "The points lie on one plane, and the camera comes out in or behind it, as it does if its axes are "
            "mirrored. Check their signs; if they are right, add two points some 5 cm off that plane."
        )


def _spread(points: Floats) -> tuple[Floats, Floats]:
    """Along their principal axes, widest first, and those axes."""
    _, values, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return values / np.sqrt(len(points)), axes


def _gaps(points: Floats) -> Floats:
    first, second = np.triu_indices(len(points), 1)
    return length(points[first] - points[second])
