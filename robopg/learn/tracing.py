"""One way to speed up every algorithm on a processor: note which operations it runs, and replay them without Python."""

import threading
import warnings
from collections.abc import Callable
from operator import getitem
from typing import Any

import torch
from torch import Tensor, fx
from torch.utils._python_dispatch import TorchDispatchMode

from robopg.learn.rewrites import REWRITES

Tensors = dict[str, Tensor]
Job = Callable[[Tensors], Tensors]
"""A function of named tensors alone. Their shapes never change, and it does not branch on their values."""

_COMPILING = threading.Lock()


class Traced:
    """A job, backward pass and all. The first call runs it. Later ones run one flat graph, without Python's lock.

    That needs no C++ compiler, and is ready in about a tenth of a second.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._script: Any = None

    def __call__(self, tensors: Tensors) -> Tensors:
        if self._script is None:
            with _COMPILING:
                return self._trace(tensors)
        with torch.jit.optimized_execution(False), torch.inference_mode():  # type: ignore[attr-defined]
            results, _ = self._script([tensors[name] for name in self._inputs])
        return dict(zip(self._outputs, results, strict=True))

    def _trace(self, tensors: Tensors) -> Tensors:
        # What a replay has made cannot be differentiated.
        tensors = {name: tensor.clone() if tensor.is_inference() else tensor for name, tensor in tensors.items()}
        with _Recorder(tensors) as recorder:
            results = self._job(tensors)
        self._inputs, self._outputs = recorder.inputs, list(results)
        module = fx.GraphModule(torch.nn.Module(), recorder.finished(list(results.values())))
        with warnings.catch_warnings(action="ignore"):  # deprecated for torch.compile, which needs that compiler
            self._script = torch.jit.script(module).forward
        return results


class _Recorder(TorchDispatchMode):
    """Builds the graph of what runs under it. torch's `make_fx` does too, but takes over a second to import."""

    def __init__(self, tensors: Tensors) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.inputs: list[str] = []
        self._graph = fx.Graph()
        self._given = self._graph.placeholder("given", list[Tensor])
        self._names = {tensor: name for name, tensor in tensors.items()}
        self._nodes: dict[Tensor, fx.Node] = {}
        self._written: list[fx.Node] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # which would import it

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if operation in REWRITES and (rewrite := REWRITES[operation](*args, **kwargs)):
            with self:
                return rewrite()
        return self._record(operation, args, kwargs)

    def _record(self, operation: Any, args: Any, kwargs: Any) -> Any:
        result = operation(*args, **kwargs)
        if isinstance(result, bool | int | float):
            raise TypeError(f"A job cannot read a tensor's value, as {operation} does.")
        node_args, node_kwargs = fx.node.map_aggregate((args, kwargs), self._node)
        if operation is torch.ops.aten.detach.default:  # no gradient is left to stop
            self._nodes[result] = node_args[0]
            return result
        if result is None:  # it writes to a list of tensors, and TorchScript drops it unless that list is a result
            self._written.append(self._graph.call_function(list, node_args[:1]))
            node_args = (self._written[-1], *node_args[1:])
        node = self._graph.call_function(operation.overloadpacket, node_args, node_kwargs)
        if isinstance(result, Tensor):
            self._nodes[result] = node
        else:
            self._nodes |= {part: self._item(node, i) for i, part in enumerate(result or ()) if part is not None}
        return result

    def _node(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if value not in self._nodes:
            self._nodes[value] = self._item(self._given, len(self.inputs))
            self.inputs.append(self._names[value])
        return self._nodes[value]

    def _item(self, node: fx.Node, index: int) -> fx.Node:
        return self._graph.call_function(getitem, (node, index))

    def finished(self, results: list[Tensor]) -> fx.Graph:
        self._graph.output(([self._node(tensor) for tensor in results], tuple(self._written)))
        return self._graph
