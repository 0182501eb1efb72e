"""A payload as part of the link that carries it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robopg.arrays import Floats

_ROWS, _COLUMNS = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
_MATRIX = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]


class Inertials(NamedTuple):
    """Rigid bodies, each in its own frame: (...), (..., 3) and (..., 6), as `Link` has them."""

    mass: Floats
    center: Floats
    inertia: Floats

    def carrying(self, load: Floats, point: ArrayLike) -> "Inertials":
        """With a point mass added to each, by the parallel-axis theorem."""
        lever, share = np.subtract(point, self.center), load / (self.mass + load)
        spread = np.vecdot(lever, lever)[..., None] * np.equal(_ROWS, _COLUMNS)
        spread -= lever[..., _ROWS] * lever[..., _COLUMNS]
        added = (self.mass * share)[..., None] * spread
        return Inertials(self.mass + load, self.center + share[..., None] * lever, self.inertia + added)

    def matrices(self) -> Floats:
        return self.inertia[..., _MATRIX]
