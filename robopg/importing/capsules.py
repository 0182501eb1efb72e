"""A few capsules that hold a whole surface."""

from typing import Any, NamedTuple

import numpy as np

from robopg.arrays import Floats
from robopg.importing.surfaces import cut_small

_SAMPLE = 1500
_WORTH_A_SPLIT = 0.85
"""Each capsule slows the envelope, so two must take no more than this share of the volume of one."""
_DIGITS = 4


class _Fit(NamedTuple):
    volume: float
    start: Floats
    end: Floats
    radius: float
    balls: Floats


def covering(patches: Floats, most: int) -> list[dict[str, Any]]:
    """They are placed by a sample of the surface, and then widened until each patch is wholly inside one."""
    if not len(patches):
        return []
    patches = cut_small(patches)
    fits = [_fit(_sample(patches.reshape(-1, 4)))]
    while len(fits) < most:
        halves = [_split(fit) for fit in fits]
        savings = [_WORTH_A_SPLIT * fit.volume - _volume(pair) for fit, pair in zip(fits, halves, strict=True)]
        if savings[best := int(np.argmax(savings))] <= 0:
            break
        fits[best : best + 1] = halves[best]
    lines = [(fit.start.round(_DIGITS), fit.end.round(_DIGITS)) for fit in fits]
    needed = np.array([(_distance(patches[..., :3], *line) + patches[..., 3]).max(axis=1) for line in lines])
    owners = (needed - [[fit.radius] for fit in fits]).argmin(axis=0)
    radii = {index: needed[index, owners == index].max() for index in np.unique(owners)}
    return [
        {"start": lines[index][0], "end": lines[index][1], "radius": round(radius + 0.51 / 10**_DIGITS, _DIGITS)}
        for index, radius in radii.items()
    ]


def _sample(balls: Floats) -> Floats:
    """One from each cell of a grid, so that fine detail counts no more than a plain face."""
    cell = max(np.ptp(balls, axis=0).max(), 1e-3) / 40
    cells = ((balls - balls.min(axis=0)) // cell).astype(int) @ 64 ** np.arange(4)
    chosen = balls[np.unique(cells, return_index=True)[1]]
    return np.random.default_rng(0).permutation(chosen)[:_SAMPLE]


def _frames(balls: Floats) -> Floats:
    """Six frames, each with another axis first: the link's own, and the balls' principal ones."""
    spread = balls[:, :3] - balls[:, :3].mean(axis=0)
    principal = np.linalg.eigh(spread.T @ spread)[1].T
    return np.array([np.roll(frame, shift, axis=0) for frame in (np.eye(3), principal) for shift in range(3)])


def _fit(balls: Floats) -> _Fit:
    """The smallest along any of the frames' first axes. A wider one may be much shorter, so some widths are tried."""
    frames, radii = _frames(balls), balls[:, 3]
    local = frames @ balls[:, :3].T
    middle = ((local - radii).min(axis=2) + (local + radii).max(axis=2)) / 2
    along, off = local[:, 0], np.hypot(*(local[:, 1:] - middle[:, 1:, None]).swapaxes(0, 1))
    radius = np.array([1, 1.05, 1.15, 1.3])[:, None] * (off + radii).max(axis=1)
    slack = np.sqrt(np.maximum((radius[..., None] - radii) ** 2 - off**2, 0))
    low, high = (along + slack).min(axis=2), (along - slack).max(axis=2)
    low, high = np.minimum(low, (low + high) / 2), np.maximum(high, (low + high) / 2)
    volume = radius**2 * (high - low + 4 / 3 * radius)
    best = np.unravel_index(volume.argmin(), volume.shape)
    start, end = (np.array([ends[best], *middle[best[1], 1:]]) @ frames[best[1]] for ends in (low, high))
    return _Fit(volume[best], start, end, radius[best], balls)


def _split(fit: _Fit) -> list[_Fit]:
    options = [[fit]]
    for along in _frames(fit.balls)[3:, 0] @ fit.balls[:, :3].T:
        for share in (0.25, 0.5, 0.75):
            below = along < along.min() + share * np.ptp(along)
            if 0 < below.sum() < len(below):
                options.append([_fit(fit.balls[below]), _fit(fit.balls[~below])])
    return min(options, key=_volume)


def _volume(fits: list[_Fit]) -> float:
    return sum(fit.volume for fit in fits)


def _distance(points: Floats, start: Floats, end: Floats) -> Floats:
    along = end - start
    share = np.clip((points - start) @ along / (along @ along + 1e-18), 0, 1)
    return np.linalg.norm(points - start - share[..., None] * along, axis=-1)
