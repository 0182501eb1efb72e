"""Policy files written by hand: one linear layer."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.safety import as_source
from robopg.arm import load_arm
from robopg.policy.checksum import sealed
from robopg.policy.runtime import graph_inputs


def write_policy(path, gain=0.0, constant=0.0, contract=None):
    contract = contract or as_source(load_arm("openarm"), None).contract
    joints = contract.action_size
    weight = np.zeros((contract.observation_size, joints), np.float32)
    weight[-joints:] = gain * np.eye(joints)  # `joint_direction` is the last term
    bias = np.zeros(joints, np.float32) + np.float32(constant)
    sizes = graph_inputs(contract)
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["observation", "weight", "bias"], ["action"])],
        "scripted",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size]) for name, size in sizes.items()],
        [helper.make_tensor_value_info("action", TensorProto.FLOAT, ["batch", joints])],
        [numpy_helper.from_array(weight, "weight"), numpy_helper.from_array(bias, "bias")],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"robopg.contract": contract.model_dump_json()})
    path.write_bytes(sealed(model.SerializeToString()))
    return path
