"""One way to speed up every algorithm's update."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

Update = Callable[..., Tensor]


def traced(update: Update, example: tuple[Tensor, ...]) -> Update:
    """`update`, backward pass and all, as one flat graph that runs without Python and without its lock.

    It does the same operations in the same order, needs no C++ compiler, and is ready in under a second.
    """
    from torch.fx.experimental.proxy_tensor import make_fx  # slow to import, and short runs do without it

    scratch = tuple(tensor.clone() for tensor in example)  # tracing runs the update, which writes to its arguments
    graph = make_fx(update)(*scratch)
    for node in list(graph.graph.nodes):
        if node.target is torch.ops.aten.detach.default:  # no gradient is left to stop
            node.replace_all_uses_with(node.args[0])
            graph.graph.erase_node(node)
        elif isinstance(node.target, torch._ops.OpOverload):  # TorchScript picks the overload itself
            node.target = node.target.overloadpacket
    graph.graph.set_codegen(torch.fx.graph.CodeGen())  # plain tensor arguments, which TorchScript can read
    graph.recompile()
    with warnings.catch_warnings(action="ignore"):  # deprecated in favour of torch.compile, which needs that compiler
        script = torch.jit.script(graph)

    def run(*tensors: Tensor) -> Tensor:
        with torch.jit.optimized_execution(False), torch.inference_mode():  # type: ignore[attr-defined]
            return script(*tensors)

    return run
