"""`Agent.act` as an ONNX graph. Built directly: torch's exporter alone would add seconds to every run."""

import json
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from robopg import __version__
from robopg.learn import normaliser
from robopg.learn.agent import Agent
from robopg.learn.algorithms.sac import LOG_STD
from robopg.learn.networks import LAYER_NORM_EPSILON
from robopg.policy import Contract
from robopg.policy.runtime import CONTRACT_KEY, INPUT, NOISE, OBSERVED_KEY, OUTPUT, graph_inputs


class _Graph:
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


def model(agent: Agent, contract: Contract) -> onnx.ModelProto:
    """It takes noise if the contract says so."""
    node = _Graph()
    _action(node, agent, _features(node, agent), stochastic=contract.noise is not None)
    node.nodes[-1].output[0] = OUTPUT
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size]) for name, size in ends.items()]
        for ends in (graph_inputs(contract), {OUTPUT: contract.action_size})
    )
    result = helper.make_model_gen_version(
        helper.make_graph(node.nodes, "policy", inputs, outputs, node.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        producer_name="robopg",
        producer_version=__version__,
    )
    helper.set_model_props(result, {CONTRACT_KEY: contract.model_dump_json(), **_observed(agent)})
    return result


def _observed(agent: Agent) -> dict[str, str]:
    if not agent.run.normalise or not agent.weights["observation.count"]:  # a very short run has none yet
        return {}
    mean, scale = normaliser.shift_and_scale(agent.weights, "observation")
    return {OBSERVED_KEY: json.dumps([mean.tolist(), (1 / scale).tolist()])}


def _layers(agent: Agent) -> list[tuple[Any, Any]]:
    layers = agent.algorithm.actor.layers(agent.weights["actor"])
    return [(weight[0].numpy(), bias[0, 0].numpy()) for weight, bias in layers]


def _features(node: _Graph, agent: Agent) -> str:
    x, actor = INPUT, agent.algorithm.actor
    if agent.run.normalise:
        shift, scale = normaliser.shift_and_scale(agent.weights, "observation")
        x = node("Clip", node("Mul", node("Sub", x, shift.numpy()), scale.numpy()), -normaliser.CLIP, normaliser.CLIP)
    for weight, bias in _layers(agent)[:-1]:
        x = node("Gemm", x, weight, bias)
        if actor.layer_norm:
            x = node("LayerNormalization", x, np.ones(len(bias)), epsilon=LAYER_NORM_EPSILON)
        x = node(actor.activation.title(), x)
    return x


def _action(node: _Graph, agent: Agent, features: str, stochastic: bool) -> str:
    actions, head, last = agent.actions, agent.algorithm.head, _layers(agent)[-1]
    x = node("Gemm", features, *(part[..., : actions.size] for part in last))
    if head == "softmax":
        scores = node("Add", x, NOISE) if stochastic else x
        choice = node("Add", node("Cast", node("ArgMax", scores, axis=1), to=TensorProto.FLOAT), actions.low)
        # ArgMax would turn scores that are not finite into a choice like any other.
        return node("Add", choice, node("Gemm", node("Sub", x, x), np.ones((actions.size, 1))))
    if head == "gaussian":
        if stochastic:
            x = node("Add", x, node("Mul", NOISE, agent.weights["log_std"].exp().numpy()))
        x = node("Add", node("Mul", x, actions.half_range), actions.center)
        return node("Min", node("Max", x, actions.low), actions.high)
    if stochastic:
        log_std = node("Clip", node("Gemm", features, *(part[..., actions.size :] for part in last)), *LOG_STD)
        x = node("Add", x, node("Mul", NOISE, node("Exp", log_std)))
    return node("Add", node("Mul", node("Tanh", x), actions.half_range), actions.center)
