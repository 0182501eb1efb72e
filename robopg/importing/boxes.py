"""A few boxes, along the base's axes, that hold a whole surface."""

import numpy as np

from robopg.arrays import Floats
from robopg.importing.surfaces import cut_small

_MOST = 8
_PADDING = 0.03
"""The arm stays about this far from a box, so even a flat one takes room, m."""
_WORTH_A_SPLIT = 0.05
"""The least that a split must save, of the volume of all."""


def boxes_round(patches: Floats) -> list[tuple[Floats, Floats]]:
    """Two corners of each. The best split is made, and then the next, as long as one frees enough room."""
    small = cut_small(patches)
    reaches = small[..., :3] - small[..., 3:], small[..., :3] + small[..., 3:]
    groups = [np.hstack([reaches[0].min(axis=1), reaches[1].max(axis=1)])]
    while len(groups) < _MOST:
        splits = [_split(group) for group in groups]
        savings = [_volume([group]) - _volume(split) for group, split in zip(groups, splits, strict=True)]
        if savings[best := int(np.argmax(savings))] < _WORTH_A_SPLIT * _volume(groups):
            break
        groups[best : best + 1] = splits[best]
    return [_corners(group) for group in groups]


def _split(group: Floats) -> list[Floats]:
    """`group` has the low and the high corner of each patch: (patches, 6)."""
    options = [[group]]
    for ends in group.T:
        for cut in np.linspace(ends.min(), ends.max(), 14)[1:-1]:
            if 0 < (below := ends < cut).sum() < len(group):
                options.append([group[below], group[~below]])
                options = [min(options, key=_volume)]
    return options[0]


def _corners(group: Floats) -> tuple[Floats, Floats]:
    return group[:, :3].min(axis=0), group[:, 3:].max(axis=0)


def _volume(groups: list[Floats]) -> float:
    return sum(float(np.prod(high - low + _PADDING)) for low, high in map(_corners, groups))
