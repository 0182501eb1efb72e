"""Array types."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Bools = NDArray[np.bool_]
Flags = NDArray[np.uint16]
Integers = NDArray[np.int64]


def kernel() -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For the replay buffer."""
    import numba

    return numba.njit(cache=True, nogil=True)
