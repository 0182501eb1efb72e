"""What numba is taught for kernels: arrays on the stack, and lanes, which are LLVM's vectors."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv.castgraph import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from robopg.kernels import stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, every, where

_NUMBERS = (types.Float, types.Integer)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):
    """A number that meets lanes stands for itself in each of them."""

    def unify(self, _: Any, other: Any) -> Any:
        return self if isinstance(other, _NUMBERS) else None

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, _NUMBERS) else None


class _Truths(types.Type):
    """What comparing lanes gives. It is taken for a bool until numba sees that a sum which starts at 0.0 is lanes."""

    def unify(self, _: Any, other: Any) -> Any:
        return self if other == types.boolean else None


_LANES, _TRUTHS = _Lanes("lanes"), _Truths("truths")
register_model(_Lanes)(partial(models.PrimitiveModel, be_type=_VECTOR))
register_model(_Truths)(partial(models.PrimitiveModel, be_type=ir.VectorType(ir.IntType(1), LANES)))


def _spread(context: Any, builder: Any, kind: Any, _: Any, number: Any) -> Any:
    number = context.cast(builder, number, kind, types.float64)
    return reduce(
        lambda lanes, i: builder.insert_element(lanes, number, cgutils.int32_t(i)), range(LANES), _VECTOR(None)
    )


for _kind in _NUMBERS:
    lower_cast(_kind, _Lanes)(_spread)


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """A C-contiguous array of the numba type `kind`."""
    array = context.make_array(kind)(context, builder)
    strides = [cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(data, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def _teach(function: Any, typed: Callable[..., Any], lowered: Callable[..., Any], *cases: tuple[Any, ...]) -> None:
    """`typed` takes the arguments' types and gives a signature, or None. `cases` are the signatures to lower."""
    infer_global(function)(type("Template", (AbstractTemplate,), {"generic": lambda _, kinds, __: typed(*kinds)}))
    for case in cases:
        lower_builtin(function, *case)(lowered)


def _stack(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
    kind = signature.return_type
    shape = list(arguments[-kind.ndim :])
    data = builder.alloca(context.get_data_type(kind.dtype), reduce(builder.mul, shape))
    return array_at(context, builder, kind, data, shape)


def _as_lanes(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return array_at(
        context, builder, signature.return_type, array.data, cgutils.unpack_tuple(builder, array.shape)[:-1]
    )


def _where_type(condition: Any, *_: Any) -> Any:
    number = _LANES if condition == _TRUTHS else types.float64
    return number(condition, number, number)


def _every(_: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
    bits = ir.IntType(LANES if signature.args[0] == _TRUTHS else 1)
    return builder.icmp_signed("==", builder.bitcast(arguments[0], bits), bits(-1))


_SHAPE = types.VarArg(types.int64)
_teach(
    stack, lambda *shape: types.Array(types.float64, len(shape), "C")(*[types.int64] * len(shape)), _stack, (_SHAPE,)
)
_teach(
    stack_like,
    lambda array, *shape: array.copy(ndim=len(shape), layout="C")(array, *[types.int64] * len(shape)),
    _stack,
    (types.Array, _SHAPE),
)
_teach(
    as_lanes,
    lambda array: types.Array(_LANES, array.ndim - 1, "C", aligned=False)(array) if array.layout == "C" else None,
    _as_lanes,
    (types.Array,),
)
_teach(where, _where_type, lambda _, builder, __, arguments: builder.select(*arguments), (types.Any,) * 3)
_teach(every, types.boolean, _every, (types.Any,))


def _in_each_lane(function: Any, count: int, build: Callable[..., Any], result: Any = _LANES) -> None:
    def typed(*kinds: Any) -> Any:
        return result(*[_LANES] * count) if _LANES in kinds and len(kinds) == count else None

    _teach(function, typed, lambda _, builder, __, lanes: build(builder, *lanes), (_Lanes,) * count)


def _intrinsic(name: str, builder: Any, *lanes: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(lanes))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64"), lanes)


def _compare(relation: str, builder: Any, left: Any, right: Any) -> Any:
    return builder.fcmp_ordered(relation, left, right)


def _second_if(relation: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(relation, second, first), second, first)


_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
for _prefix, (_name, _instruction) in product(("", "i"), _ARITHMETIC.items()):
    _in_each_lane(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _instruction))
for _name, _relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _in_each_lane(getattr(operator, _name), 2, partial(_compare, _relation), _TRUTHS)
_in_each_lane(operator.neg, 1, ir.IRBuilder.fneg)
_in_each_lane(abs, 1, partial(_intrinsic, "fabs"))
_in_each_lane(math.sqrt, 1, partial(_intrinsic, "sqrt"))
_in_each_lane(np.floor, 1, partial(_intrinsic, "floor"))
_in_each_lane(math.copysign, 2, partial(_intrinsic, "copysign"))
_in_each_lane(min, 2, partial(_second_if, "<"))
_in_each_lane(max, 2, partial(_second_if, ">"))
