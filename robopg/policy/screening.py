"""What a policy file may ask of ONNX Runtime: plain layers, of a bounded size, on weights that are in the file.

This comes before ONNX Runtime sees the file, since loading one already reads external data and folds constants.
"""

from collections.abc import Mapping
from math import prod

import numpy as np

from robopg.policy.onnx_fields import Fields, Reader, Unfit, only

__all__ = ["ELEMENTWISE", "MOST_NODES", "Model", "Unfit"]

_BATCH = 64
MOST_NODES = 1000
_MOST_VALUES, _MOST_PRODUCTS = 2**18, 2**27
"""For one observation: the numbers that all nodes give together, and the multiplications in their matrices."""

ELEMENTWISE = {
    *("Abs", "Add", "Cast", "Clip", "Div", "Elu", "Exp", "Identity", "LayerNormalization", "LeakyRelu", "Log", "Max"),
    *("Min", "Mul", "Neg", "Relu", "Sigmoid", "Softmax", "Softplus", "Sqrt", "Sub", "Tanh"),
    *("Cos", "Erf", "Pow", "Selu", "Sin"),
}
_FLOAT = 1

Shape = tuple[int, ...]


class Model:
    def __init__(self, data: bytes) -> None:
        self._read = Reader().fields
        self._model = self._read("model", memoryview(data))

    def metadata(self, key: str) -> str:
        entries = [self._read("metadata", entry) for entry in self._model["metadata"]]
        values = {bytes(only(entry, "key")): only(entry, "value", b"") for entry in entries}
        return bytes(values.get(key.encode(), b"")).decode(errors="replace")

    def screen(self, inputs: Mapping[str, int], output_size: int) -> None:
        graph = self._read("graph", only(self._model, "graph"))
        if len(graph["node"]) > MOST_NODES:
            raise Unfit(f"over {MOST_NODES:,} nodes")
        shapes: dict[bytes, Shape] = {name.encode(): (_BATCH, size) for name, size in inputs.items()}
        for tensor in (self._read("tensor", each) for each in graph["tensor"]):
            shape = tuple(tensor["dims"])
            if len(shape) > 2 or 0 in shape or prod(shape) > sum(map(len, tensor["data"])):
                raise Unfit("a tensor that is no whole number, vector or matrix")
            _define(shapes, only(tensor, "name"), shape)
        values, products = _BATCH * (sum(inputs.values()) + output_size), 0
        for node in (self._read("node", each) for each in graph["node"]):
            shape, depth = self._result(node, shapes)
            _define(shapes, only(node, "output"), shape)
            values, products = values + prod(shape), products + prod(shape) * depth
        if values > _BATCH * _MOST_VALUES or products > _BATCH * _MOST_PRODUCTS:
            raise Unfit(f"layers that give over {_MOST_VALUES:,} numbers, or take over {_MOST_PRODUCTS:,} products")

    def _result(self, node: Fields, shapes: Mapping[bytes, Shape]) -> tuple[Shape, int]:
        """Its shape, and the multiplications for each of its numbers."""
        op = b".".join(filter(None, [only(node, "domain", b""), only(node, "op")])).decode(errors="replace")
        if op not in ELEMENTWISE | {"Gemm", "MatMul", "ArgMax"}:
            raise Unfit(f"the operator {op!r:.80}")
        settings: dict[bytes, int] = {}
        for attribute in (self._read("attribute", each) for each in node["attribute"]):
            if (name := bytes(only(attribute, "name"))) in settings:
                raise Unfit("an attribute that is given twice")
            settings[name] = only(attribute, "i", 0)
        if settings.get(b"to", _FLOAT) != _FLOAT:
            raise Unfit("a cast to something other than float32")
        try:
            given = [shapes[bytes(name)] for name in node["input"] if name]
            if op in ELEMENTWISE:
                return np.broadcast_shapes(*given), 0
            if op == "ArgMax" and settings.get(b"axis") == settings.get(b"keepdims", 1) == 1:
                ((rows, _),) = given
                return (rows, 1), 0
            if op != "ArgMax" and {settings.get(b"transA", 0), settings.get(b"transB", 0)} <= {0, 1}:
                rows, depth = given[0][:: -1 if settings.get(b"transA") else 1]
                _, columns = given[1][:: -1 if settings.get(b"transB") else 1]
                return (rows, columns), depth
        except (LookupError, ValueError):
            pass
        raise Unfit(f"a {op} whose inputs do not fit it")


def _define(shapes: dict[bytes, Shape], name: memoryview, shape: Shape) -> None:
    if not name or bytes(name) in shapes:
        raise Unfit("a value with no name of its own")
    shapes[bytes(name)] = shape
