"""Writing a policy's graph, node by node. Only this part of the package needs `onnx`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from robopg import __version__
from robopg.policy.contract import Contract
from robopg.policy.runtime import CONTRACT_KEY, OUTPUT, graph_inputs


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        """Adds a node, and names its result. An operand is such a name, or a constant."""
        name, inputs = f"{operator.lower()}_{len(self.nodes)}", []
        for index, operand in enumerate(operands, -1):
            inputs.append(operand if isinstance(operand, str) else f"{name}_{index}")
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(np.asarray(operand, np.float32), inputs[-1]))
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def model(self, sizes: Mapping[str, int], output_size: int) -> onnx.ModelProto:
        """With inputs of these names and sizes. The last node gives the output."""
        self.nodes[-1].output[0] = OUTPUT
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size]) for name, size in ends.items()]
            for ends in (sizes, {OUTPUT: output_size})
        )
        return helper.make_model_gen_version(
            helper.make_graph(self.nodes, "policy", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17)],
            producer_name="robopg",
            producer_version=__version__,
        )

    def policy(self, contract: Contract, metadata: Mapping[str, str]) -> onnx.ModelProto:
        result = self.model(graph_inputs(contract), contract.action_size)
        helper.set_model_props(result, {CONTRACT_KEY: contract.model_dump_json(), **metadata})
        return result
