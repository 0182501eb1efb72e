"""`Agent.act` as an ONNX graph. Built directly: torch's exporter alone would add seconds to every run."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto

from robopg.learn import normaliser
from robopg.learn.agent import Agent
from robopg.learn.algorithms.sac import LOG_STD
from robopg.learn.networks import LAYER_NORM_EPSILON
from robopg.policy import Contract
from robopg.policy.building import Graph
from robopg.policy.runtime import INPUT, NOISE, OBSERVED_KEY


def model(agent: Agent, contract: Contract) -> onnx.ModelProto:
    """It takes noise if the contract says so."""
    node = Graph()
    _action(node, agent, _features(node, agent), stochastic=contract.noise is not None)
    return node.policy(contract, _observed(agent))


def _observed(agent: Agent) -> dict[str, str]:
    if not agent.run.normalise or not agent.weights["observation.count"]:  # a very short run has none yet
        return {}
    mean, scale = normaliser.shift_and_scale(agent.weights, "observation")
    return {OBSERVED_KEY: json.dumps([mean.tolist(), (1 / scale).tolist()])}


def _layers(agent: Agent) -> list[tuple[Any, Any]]:
    layers = agent.algorithm.actor.layers(agent.weights["actor"])
    return [(weight[0].numpy(), bias[0, 0].numpy()) for weight, bias in layers]


def _features(node: Graph, agent: Agent) -> str:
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


def _action(node: Graph, agent: Agent, features: str, stochastic: bool) -> str:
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
