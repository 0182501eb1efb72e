"""The child process that compiles every kernel into one object file: the only user of numba."""

import importlib
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args, get_type_hints

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from robopg.kernels import INNER, KERNELS
from robopg.kernels.extensions import array_at
from robopg.kernels.machine_code import PACKAGES, SOURCE, this_machine

# Without its runtime numba can neither allocate nor count references, and its code needs nothing of numba's to run.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_BYTE, _INT, _SIZE = ir.IntType(8), ir.IntType(32), cgutils.intp_t
_POINTER, _HEAD = _BYTE.as_pointer(), ir.ArrayType(_BYTE, object.__basicsize__)
_TWO_OBJECTS_TO_INT = ir.FunctionType(_INT, [_POINTER, _POINTER])
# numpy's C interface: PyArray_Descr up to `type_num`, and PyArrayObject up to `flags`.
_DTYPE = ir.LiteralStructType([_HEAD, _POINTER, _BYTE, _BYTE, _BYTE, _BYTE, _INT])
_BYTE_ORDER, _TYPE_NUMBER = 4, 6
_ARRAY = ir.LiteralStructType(
    [_HEAD, _POINTER, _INT, _SIZE.as_pointer(), _POINTER, _POINTER, _DTYPE.as_pointer(), _INT]
)
_DATA, _AXES, _SHAPE, _DESCRIPTION, _FLAGS = 1, 2, 3, 6, 7
_C_CONTIGUOUS = 1


def _numba_type(hint: Any) -> Any:
    if hint in (int, float):
        return numba.typeof(hint())
    if isinstance(hint, type):
        return types.BaseTuple.from_types([_numba_type(field) for field in _hints(hint)], hint)
    return types.Array(numba.from_dtype(_dtype(hint)), len(get_args(hint)[1].split()), "C")


def _dtype(hint: Any) -> np.dtype[Any]:
    last = get_args(get_args(hint)[0])[-1]  # the scalar type from numpy 2.5 on, and before that np.dtype of it
    return np.dtype(get_args(last)[0] if get_args(last) else last)


def _hints(owner: Any) -> list[Any]:
    return [hint for name, hint in get_type_hints(owner, include_extras=True).items() if name != "return"]


class _EntryPoint:
    """int name(tuple arguments, type ndarray): check and unpack the arguments, then run the kernel without the GIL."""

    def __init__(self, name: str, function: Callable[..., None]) -> None:
        hints = _hints(function)
        kinds = tuple(map(_numba_type, hints))
        compiled: Any = numba.njit([types.none(*kinds)], **_OPTIONS)(function).overloads[kinds]
        context = self._context = compiled.target_context
        module = context.create_module(name)
        entry = ir.Function(module, _TWO_OBJECTS_TO_INT, name)
        self._builder = builder = ir.IRBuilder(entry.append_basic_block())
        self._python = python = context.get_python_api(builder)
        self._ndarray, self._lengths = entry.args[1], dict[str, Any]()
        arguments = self._unpack_each(entry.args[0], hints)
        thread = python.save_thread()
        callee = context.declare_function(module, compiled.fndesc)
        status, _ = context.call_conv.call_function(builder, callee, types.none, kinds, arguments)
        python.restore_thread(thread)
        builder.ret(builder.zext(status.is_error, _INT))
        self.module = llvm.parse_assembly(str(module))
        self.module.link_in(llvm.parse_assembly(compiled.library.get_llvm_str()))

    def _require(self, left: Any, relation: str, right: Any) -> None:
        with self._builder.if_then(self._builder.not_(self._builder.icmp_signed(relation, left, right)), likely=False):
            self._builder.ret(_INT(1))

    def _unpack_each(self, given: Any, hints: list[Any]) -> list[Any]:
        self._require(self._python.tuple_size(given), "==", _SIZE(len(hints)))
        return [self._unpack(self._python.tuple_getitem(given, index), hint) for index, hint in enumerate(hints)]

    def _unpack(self, given: Any, hint: Any) -> Any:
        python = self._python
        if hint in (int, float):
            number = python.long_as_longlong(given) if hint is int else python.float_as_double(given)
            self._require(python.err_occurred(), "==", _POINTER(None))
            return number
        if isinstance(hint, type):
            return self._context.make_tuple(self._builder, _numba_type(hint), self._unpack_each(given, _hints(hint)))
        return self._unpack_array(given, hint)

    def _unpack_array(self, given: Any, hint: Any) -> Any:
        builder, axes = self._builder, get_args(hint)[1].split()

        def field(structure: Any, index: int) -> Any:
            return builder.load(cgutils.gep_inbounds(builder, structure, 0, index))

        test = cgutils.get_or_insert_function(builder.module, _TWO_OBJECTS_TO_INT, "PyObject_IsInstance")
        self._require(builder.call(test, [given, self._ndarray]), "==", _INT(1))
        array = builder.bitcast(given, _ARRAY.as_pointer())
        self._require(field(array, _AXES), "==", _INT(len(axes)))
        self._require(builder.and_(field(array, _FLAGS), _INT(_C_CONTIGUOUS)), "!=", _INT(0))
        dtype, swapped = field(array, _DESCRIPTION), np.dtype(float).newbyteorder().byteorder
        self._require(field(dtype, _TYPE_NUMBER), "==", _INT(_dtype(hint).num))
        self._require(field(dtype, _BYTE_ORDER), "!=", _BYTE(ord(swapped)))
        shape = []
        for index, axis in enumerate(axes):
            length = builder.load(cgutils.gep_inbounds(builder, field(array, _SHAPE), index))
            shape.append(_SIZE(int(axis)) if axis.isdigit() else self._lengths.setdefault(axis, length))
            self._require(length, "==", shape[-1])
        return array_at(self._context, builder, _numba_type(hint), field(array, _DATA), shape)


def object_code() -> bytes:
    for package in PACKAGES:
        for found in pkgutil.iter_modules(importlib.import_module(f"robopg.{package}").__path__, f"robopg.{package}."):
            if found.name != __spec__.name:
                importlib.import_module(found.name)
    for function in INNER:
        # Geometry may fuse a product with a sum. Braking may not: it must round alike where it is planned and done.
        fused = {"contract"} if function.__module__.startswith("robopg.arm.") else False
        register_jitable(fastmath=fused, **_OPTIONS)(function)
    whole, *others = (_EntryPoint(name, function).module for name, function in KERNELS.items())
    for other in others:
        whole.link_in(other)
    for symbol in (*whole.functions, *whole.global_variables):
        if not symbol.is_declaration and symbol.name not in KERNELS:
            symbol.linkage = "internal"
    machine, _ = this_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = False  # loops over joints are too short to gain by it
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(whole, passes)
    return machine.emit_object(whole)


if __name__ == "__main__":
    if sys.argv[1] != SOURCE:
        sys.exit("robopg's files have changed since this process started. Start it again.")
    Path(sys.argv[2]).write_bytes(object_code())
