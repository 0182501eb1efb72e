"""Kernels: array functions that are written in numba's subset of Python, and run as machine code.

Importing numba takes more memory than all the rest of a server, so no running robopg does. A child process compiles
every kernel once, and the machine code is kept on disk. Kernels live in `robopg.arm` and `robopg.control`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_args, get_type_hints

import numpy as np

from robopg.arrays import Floats
from robopg.kernels.machine_code import entry_point

__all__ = ["inner", "kernel", "load", "stack", "stack_like"]

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: dict[str, Callable[..., None]] = {}
INNER: list[Callable[..., Any]] = []


def kernel(function: Function) -> Function:
    """A function that Python calls as machine code, without the GIL. It fills arrays that it is given.

    An argument is an `int`, a `float`, a C-contiguous array such as `Annotated[Floats, "arms 3"]`, or a NamedTuple of
    those. A call checks each array's type, and that axes of one name are of one length. Indices are not checked.
    """
    name = f"{function.__module__}.{function.__name__}"
    KERNELS[name] = function

    @functools.wraps(function)
    def call(*arguments: Any) -> None:
        if entry_point(name)(arguments, np.ndarray):
            raise ValueError(_mismatch(function, arguments))

    return cast(Function, call)


def load() -> None:
    """Make every kernel that has been imported ready, so that no later call waits for the compiler or the disk."""
    for name in list(KERNELS):
        entry_point(name)


def inner(function: Function) -> Function:
    """A function that kernels may call. Called from Python, it is ordinary Python."""
    INNER.append(function)
    return function


def stack(*shape: int) -> Floats:
    """A kernel's `np.empty`, for a small array. It is gone when the function returns: make it outside any loop."""
    return np.empty(shape)


def stack_like(array: Floats, *shape: int) -> Floats:
    """`stack`, of floats or of lanes as `array` is."""
    return np.empty(shape, array.dtype)


def _mismatch(function: Callable[..., None], arguments: tuple[Any, ...]) -> str:
    arrays = [
        f"{name} ({', '.join(get_args(hint)[1].split())}) is {given.dtype}{list(given.shape)}"
        for (name, hint), given in zip(get_type_hints(function, include_extras=True).items(), arguments, strict=False)
        if isinstance(given, np.ndarray)
    ]
    return f"An array has the wrong shape, type or layout: {'; '.join(arrays)}."
