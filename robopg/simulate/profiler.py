"""Switching off MuJoCo's profiler, which reads the clock so often that it takes a quarter of a small arm's step."""

import ctypes
from functools import cache

import llvmlite.binding as llvm
import mujoco

from robopg.kernels.machine_code import this_machine


@cache
def stop_profiler() -> object:
    """From now on `MjData.timer` stays at zero in this process, unless the user has installed a clock of their own.

    MuJoCo's bindings have no switch for it, but take any C function as the clock. What is returned owns that function.
    """
    engine = llvm.create_mcjit_compiler(
        llvm.parse_assembly("define double @zero() {ret double 0.0}"), this_machine()[0]
    )
    engine.finalize_object()
    if mujoco.get_mjcb_time() is None:
        mujoco.set_mjcb_time(ctypes.CFUNCTYPE(ctypes.c_double)(engine.get_function_address("zero")))
    return engine
