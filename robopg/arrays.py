"""Array types, and the way array functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Bools = NDArray[np.bool_]
Flags = NDArray[np.uint16]
Integers = NDArray[np.int64]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*arguments: Any) -> Callable[[Function], Function]:
    """Compile a function with numba, and keep the result on disk.

    Given the arguments' types, it is compiled on import and never again, so no control tick can meet the compiler.
    Kernels check no bounds: their callers check shapes.
    """
    signatures = [arguments] if arguments else None
    return cast(Callable[[Function], Function], numba.njit(signatures, cache=True, nogil=True, error_model="numpy"))


def inner(function: Function) -> Function:
    """A kernel that allocates nothing, and so can do without counting references, which otherwise costs most."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def reads(dimensions: int, kind: Any = numba.float64) -> Any:
    """The type of an array that a kernel only reads."""
    return numba.types.Array(kind, dimensions, "A", readonly=True)


def writes(dimensions: int, kind: Any = numba.float64) -> Any:
    """The type of an array that a kernel fills."""
    return numba.types.Array(kind, dimensions, "C")
