"""Array types, and the way array functions are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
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


# numba's cache notices a change to a function's own file, but not to the kernels that it calls in others. A stale
# envelope must never run, so every kernel is cached under the checksum of all the files that kernels share.
_SHARED = sorted(path for folder in ("arm", "control") for path in Path(__file__).with_name(folder).glob("*.py"))
_EDITION = zlib.crc32(b"".join(path.read_bytes() for path in [Path(__file__), *_SHARED]))


def kernel(*arguments: Any, **options: Any) -> Callable[[Function], Function]:
    """Compile a function with numba, and keep the result on disk.

    Given the arguments' types, it is compiled on import and never again, so no control tick can meet the compiler.
    Kernels check no bounds: their callers check shapes.
    """
    compiler = numba.njit([arguments] if arguments else None, cache=True, nogil=True, error_model="numpy", **options)

    def compile_it(function: Function) -> Function:
        function.__qualname__ += f"_{_EDITION:08x}"
        return cast(Function, compiler(function))

    return compile_it


def inner(function: Function) -> Function:
    """A kernel that allocates nothing, and so can do without counting references, which otherwise costs most."""
    return kernel(_nrt=False)(function)


def reads(dimensions: int, kind: Any = numba.float64) -> Any:
    """The type of an array that a kernel only reads."""
    return numba.types.Array(kind, dimensions, "A", readonly=True)


def writes(dimensions: int, kind: Any = numba.float64) -> Any:
    """The type of an array that a kernel fills."""
    return numba.types.Array(kind, dimensions, "C")
