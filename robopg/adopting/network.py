"""Somebody's ONNX graph, written anew as plain layers on rows.

It is run once, on one observation. That gives every constant and every shape. What only rearranges or sums becomes a
matrix, and what the action does not depend on is left out.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import NodeProto, TensorProto, helper
from onnx.reference import ReferenceEvaluator

from robopg.arrays import Floats
from robopg.errors import InputError, RobopgError
from robopg.files import read_file
from robopg.policy.building import Graph
from robopg.policy.runtime import INPUT, OUTPUT
from robopg.policy.screening import ELEMENTWISE, MOST_NODES

_SAME = {"Cast", "CastLike", "Dropout", "Expand", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}
_AFFINE = {"BatchNormalization", "Concat", "Expand", "Gather", "ReduceMean", "ReduceSum", "Slice", "Split", "Transpose"}
_VALUES_READ = {"Shape": 0, "Size": 0, "CastLike": 1}
"""Of their other inputs, these take only the shape or the type."""
_PROBE = 1024.0
"""Large, so that a bias takes few of a weight's digits."""
_TOLERANCE = 1e-4


class Network:
    def __init__(self, path: Path, output: str | None, inputs: int, outputs: int) -> None:
        self._path, self._sizes = path, (inputs, outputs)
        model = _loaded(path)
        self.metadata = {entry.key: entry.value for entry in model.metadata_props}
        self._output = output or model.graph.output[0].name
        if self._output not in (offered := [each.name for each in model.graph.output]):
            raise InputError(f"{path} has the outputs {', '.join(offered)!r:.200}, and not {output!r}.")
        self._take_input(model.graph)
        nodes = _needed(model.graph.node, self._output)
        for node in nodes:
            if node.op_type.startswith(("Random", "Multinomial", "Bernoulli")):
                raise InputError(f"{path} draws random numbers. Export it with deterministic=True.")
            if node.domain not in ("", "ai.onnx") or any(each.HasField("g") for each in node.attribute):
                raise self._unfit(node)
        if len(nodes) > 10 * MOST_NODES:
            raise InputError(f"{path} has over {10 * MOST_NODES:,} nodes.")
        self._opsets = {each.domain: each.version for each in model.opset_import}
        result = helper.make_empty_tensor_value_info(self._output)
        graph = helper.make_graph(nodes, "action", [self._input], [result], model.graph.initializer)
        try:
            self._original = ReferenceEvaluator(graph, opsets=self._opsets)
            self._values: Any = self._run(np.zeros(inputs), intermediate=True)
        except Exception as error:  # any of numpy's, or of an operator's own
            raise InputError(f"{path}: it does not run on one observation: {error!r:.300}") from error
        if (found := np.size(self._values[self._output])) != outputs:
            raise InputError(
                f"{path}: its output {self._output!r} has {found} values, and the contract's action has {outputs}. "
                f"action.output picks one of {', '.join(offered)!r:.200}."
            )
        varying = {self._input.name}
        for node in nodes:
            read = node.input[: _VALUES_READ.get(node.op_type)]
            varying.update(node.output if varying.intersection(read) else ())
        self._nodes = _needed([node for node in nodes if node.output[0] in varying], self._output)
        if not self._nodes:
            raise InputError(f"{path}: its action does not depend on its observation.")
        self.squashed = [node.op_type for node in self._nodes if node.op_type not in _SAME][-1:] == ["Tanh"]
        self._check()

    def __call__(self, graph: Graph, x: str) -> str:
        """Adds it to `graph`, after `x`."""
        names = {self._input.name: x}
        for node in self._nodes:
            for index, name in enumerate(node.output):
                if name and (index == 0 or node.op_type == "Split"):
                    names[name] = self._rewritten(graph, node, index, names)
        return names[self._output]

    def _rewritten(self, graph: Graph, node: NodeProto, index: int, names: dict[str, str]) -> str:
        op, given = node.op_type, list[Any](self._values[name] if name else None for name in node.input)
        result, x = self._values[node.output[index]], names.get(node.input[0])
        settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        only_first, row = x and not names.keys() & node.input[1:], (np.size(given[0]),) == np.shape(given[0])[-1:]
        if result.dtype.kind != "f":
            raise self._unfit(node)
        if x and op in _SAME and result.size == np.size(given[0]):
            return x
        if x and op in ("Gemm", "MatMul") and only_first and row and given[1].ndim == 2 and not settings.get("transA"):
            weights = settings.get("alpha", 1) * (given[1].T if settings.get("transB") else given[1])
            biases = settings.get("beta", 1) * (0 if len(given) < 3 or given[2] is None else given[2])
            return graph("Gemm", x, weights, np.broadcast_to(biases, result.shape).ravel())
        if op in _AFFINE and (only_first or op == "Concat"):
            return self._affine(graph, node, index, names)
        if x and op == "Gelu":
            inner = graph("Erf", graph("Mul", x, 0.5**0.5))
            if settings.get("approximate") == b"tanh":
                cubed = graph("Mul", graph("Pow", x, 3), 0.044715)
                inner = graph("Tanh", graph("Mul", graph("Add", x, cubed), math.sqrt(2 / math.pi)))
            return graph("Mul", graph("Mul", x, 0.5), graph("Add", inner, 1))
        if x and op == "Mish":
            return graph("Mul", x, graph("Tanh", graph("Softplus", x)))
        if x and op == "Clip" and only_first:
            low, high = [*given[1:], None, None][:2]
            x = graph("Max", x, settings.get("min", -np.inf) if low is None else low)
            return graph("Min", x, settings.get("max", np.inf) if high is None else high)
        if op not in ELEMENTWISE or any(
            np.size(self._values[it]) not in (1, result.size) for it in names.keys() & node.input
        ):
            raise self._unfit(node)
        operands = [names.get(it) or np.broadcast_to(self._values[it], result.shape).ravel() for it in node.input if it]
        return graph(op, *operands, **{name: value for name, value in settings.items() if isinstance(value, float)})

    def _affine(self, graph: Graph, node: NodeProto, index: int, names: dict[str, str]) -> str:
        """Its matrix is what it makes of each input alone."""
        run: Any = ReferenceEvaluator(node, opsets=self._opsets).run
        varying = [it for it in dict.fromkeys(node.input) if it in names]
        zeros = {it: np.zeros_like(self._values[it]) if it in names else self._values[it] for it in node.input if it}
        biases = np.ravel(run(None, zeros)[index])
        total: Any = biases
        for name in varying:
            units = _PROBE * np.eye(zeros[name].size, dtype=zeros[name].dtype).reshape(-1, *zeros[name].shape)
            weights = np.array([np.ravel(run(None, zeros | {name: unit})[index]) - biases for unit in units]) / _PROBE
            total = graph("Add", graph("MatMul", names[name], weights), total)
        return total

    def _take_input(self, graph: onnx.GraphProto) -> None:
        weights = {each.name for each in graph.initializer}
        if len(inputs := [each for each in graph.input if each.name not in weights]) != 1:
            raise InputError(
                f"{self._path} has the inputs {', '.join(each.name for each in inputs)!r:.200}. Export it to take one "
                "flat observation, with no noise and no recurrent state."
            )
        self._input, tensor = inputs[0], inputs[0].type.tensor_type
        self._shape = [each.dim_value or 1 for each in tensor.shape.dim]
        if tensor.elem_type not in (TensorProto.FLOAT, TensorProto.DOUBLE):
            raise InputError(f"{self._path}: its input is neither float32 nor float64.")
        if math.prod(self._shape) != self._sizes[0]:
            batch = " Export it with a batch of 1." * (self._shape[-1:] == [self._sizes[0]])
            raise InputError(
                f"{self._path} takes the shape {self._shape}, and the contract's observation has {self._sizes[0]} "
                f"columns.{batch}"
            )

    def _run(self, observation: Floats, intermediate: bool = False) -> Any:
        kind = helper.tensor_dtype_to_np_dtype(self._input.type.tensor_type.elem_type)
        with np.errstate(all="ignore"):
            return self._original.run(
                None, {self._input.name: observation.astype(kind).reshape(self._shape)}, intermediate=intermediate
            )

    def _check(self) -> None:
        graph = Graph()
        graph("Identity", self(graph, INPUT))
        probes = np.random.default_rng(0).standard_normal((16, self._sizes[0])) * np.geomspace(0.1, 3, 16)[:, None]
        expected = np.array([np.ravel(self._run(probe)[0]) for probe in probes])
        if not np.isfinite(expected).all():
            raise InputError(f"{self._path} gives actions that are not finite.")
        if not (error := np.abs(evaluated(graph, probes, self._sizes[1]) - expected).max()) <= _TOLERANCE * max(
            1, np.abs(expected).max()
        ):
            raise RobopgError(f"{self._path}: as plain layers it differs by {error:.1e}, so nothing was written.")

    def _unfit(self, node: NodeProto) -> InputError:
        return InputError(
            f"{self._path}: its action depends on the operator {node.op_type!r:.60}, which no policy may have in that "
            "form. It takes a feed-forward network of dense layers, with continuous actions."
        )


def evaluated(graph: Graph, rows: Floats, size: int) -> Floats:
    model = graph.model({INPUT: rows.shape[1]}, size)
    with np.errstate(all="ignore"):
        results: Any = ReferenceEvaluator(model).run([OUTPUT], {INPUT: rows.astype(np.float32)})
    return results[0].astype(float)


def _loaded(path: Path) -> onnx.ModelProto:
    """Weights in a file beside it are taken in, as torch writes them."""
    data = read_file(path, most_bytes=2**29)
    try:
        model = onnx.load_from_string(data)
        onnx.load_external_data_for_model(model, str(path.parent))
        model.graph.output[0]
        return onnx.inliner.inline_local_functions(model) if model.functions else model
    except Exception as error:  # protobuf's, the checker's, or the system's
        advice = " It is a zip file, such as a checkpoint: export it to ONNX." * data.startswith(b"PK")
        raise InputError(f"{path} cannot be read as an ONNX model: {error!s:.200}.{advice}") from error


def _needed(nodes: Sequence[NodeProto], output: str) -> list[NodeProto]:
    wanted, kept = {output}, []
    for node in reversed(nodes):
        if wanted & {*node.output}:
            kept.append(node)
            wanted.update(filter(None, node.input))
    return kept[::-1]
