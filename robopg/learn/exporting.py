"""From a checkpoint to a policy file, checked against torch before it is written."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from robopg import __version__
from robopg.errors import InputError, RobopgError
from robopg.files import read_file, write_file
from robopg.learn import checkpoint, normaliser
from robopg.learn.agent import Agent
from robopg.learn.networks import LAYER_NORM_EPSILON
from robopg.policy import Contract, Policy
from robopg.policy.checksum import sealed
from robopg.policy.runtime import CONTRACT_KEY, FILE_NAME, INPUT, OUTPUT

TOLERANCE = 1e-5
"""For actions within ±1. It grows with wider bounds, as float32's own steps do."""


@dataclass(frozen=True)
class Export:
    policy: Path
    max_error: float
    """The largest difference between the file's actions and torch's."""


def export(run: str | Path, out: str | Path | None = None) -> Export:
    """Write the best actor of the training run in the folder `run`; by default to its `policy.onnx`."""
    header, (best, probe) = checkpoint.load(Path(run), "best", "probe")
    own = (Path(run).parent if Path(run).is_file() else Path(run)) / FILE_NAME
    path = Path(out or own)
    if path.suffix != ".onnx":
        raise InputError(f"{path}: a policy file's name ends in .onnx.")
    agent = header.model_copy(update={"run": header.run.model_copy(update={"device": "cpu"})}).new_agent()
    checkpoint.restore_weights(agent, best)
    data = sealed(_model(agent, header.contract).SerializeToString())
    if path.is_file() and path.resolve() != own.resolve() and read_file(path, most_bytes=2**29) != data:
        raise InputError(f"{path} holds another policy. Remove it, or choose another name.")

    observations = probe["observation"]
    with TemporaryDirectory() as scratch:
        write_file(Path(scratch, FILE_NAME), data)
        policy = Policy(scratch)
    one_by_one = np.concatenate([policy(row[None]) for row in observations])
    error = float(np.abs(np.stack([policy(observations), one_by_one]) - agent.act(observations)).max())
    if not error <= TOLERANCE * max(1.0, *map(abs, header.action_low + header.action_high)):
        raise RobopgError(f"The exported policy differs from the trained one by {error:.1e}, so it was not written.")
    write_file(path, data)
    return Export(path, error)


def _model(agent: Agent, contract: Contract) -> onnx.ModelProto:
    """`Agent.act` as a graph. Built directly: torch's exporter alone would add seconds to every run."""
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def then(operator: str, *operands: ArrayLike, **attributes: Any) -> None:
        name = f"{operator.lower()}_{len(nodes)}"
        named = {f"{name}_{index}": np.asarray(operand, np.float32) for index, operand in enumerate(operands)}
        constants.extend(numpy_helper.from_array(array, key) for key, array in named.items())
        nodes.append(
            helper.make_node(operator, [nodes[-1].output[0] if nodes else INPUT, *named], [name], **attributes)
        )

    if agent.run.normalise:
        shift, scale = normaliser.shift_and_scale(agent.weights)
        then("Sub", shift.numpy())
        then("Mul", scale.numpy())
        then("Clip", -normaliser.CLIP, normaliser.CLIP)
    actor = agent.algorithm.actor
    *hidden, last = ((weight[0].numpy(), bias[0, 0].numpy()) for weight, bias in actor.layers(agent.weights["actor"]))
    for weight, bias in hidden:
        then("Gemm", weight, bias)
        if actor.layer_norm:
            then("LayerNormalization", np.ones(len(bias)), epsilon=LAYER_NORM_EPSILON)
        then("Relu")
    then("Gemm", *(part[..., : contract.action_size] for part in last))
    then("Tanh")
    then("Mul", agent.half_range)
    then("Add", agent.center)
    nodes[-1].output[0] = OUTPUT

    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size])]
        for name, size in ((INPUT, contract.observation_size), (OUTPUT, contract.action_size))
    )
    model = helper.make_model_gen_version(
        helper.make_graph(nodes, "policy", inputs, outputs, constants),
        opset_imports=[helper.make_opsetid("", 17)],
        producer_name="robopg",
        producer_version=__version__,
    )
    helper.set_model_props(model, {CONTRACT_KEY: contract.model_dump_json()})
    return model
