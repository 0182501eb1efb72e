"""Files with a right checksum and contract that ask for more than a policy may. None must reach ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from robopg.errors import InputError
from robopg.policy import Policy
from robopg.policy.checksum import sealed
from robopg.policy.screening import Model, Unfit


def external(name="secret"):
    tensor = TensorProto(name=name, dims=[7], data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="secret.bin")
    return tensor


def sparse():
    return helper.make_sparse_tensor(external(), numpy_helper.from_array(np.arange(7)), [7])


def node(*given, **attributes):
    return lambda model: model.graph.node.append(helper.make_node(*given, **attributes))


def outer_product(model):
    for name, shape in {"tall": (2**16, 1), "wide": (1, 2**16)}.items():
        model.graph.initializer.append(numpy_helper.from_array(np.ones(shape, np.float32), name))
    node("Add", ["tall", "wide"], ["x"])(model)


BODY = helper.make_graph([], "body", [], [], [external()])
FUNCTION = helper.make_function("f", "F", [], ["x"], [helper.make_node("Constant", [], ["x"], value=external())], [])
HOSTILE = {
    "external data": (lambda model: model.graph.initializer[1].CopyFrom(external("bias")), "another file"),
    "in a constant": (node("Constant", [], ["x"], value=external()), "operator 'Constant'"),
    "in an attribute": (node("Relu", ["action"], ["x"], value=external()), "attribute field 5"),
    "in a subgraph": (node("If", ["action"], ["x"], then_branch=BODY, else_branch=BODY), "operator 'If'"),
    "a stray subgraph": (node("Relu", ["action"], ["x"], body=BODY), "a subgraph"),
    "in a function": (lambda model: model.functions.append(FUNCTION), "functions"),
    "in a sparse tensor": (lambda model: model.graph.sparse_initializer.append(sparse()), "sparse"),
    "in training": (lambda model: model.training_info.add().algorithm.CopyFrom(BODY), "field 20"),
    "a custom operator": (node("Add", ["action", "bias"], ["x"], domain="evil"), "operator 'evil.Add'"),
    "a cached context": (node("EPContext", [], ["x"], domain="com.microsoft"), "EPContext"),
    "a loop": (node("Loop", ["", ""], ["x"], body=BODY), "operator 'Loop'"),
    "a huge constant": (node("ConstantOfShape", ["bias"], ["x"]), "ConstantOfShape"),
    "a huge sum": (outer_product, "over 262,144 numbers"),
    "a huge empty tensor": (lambda model: model.graph.initializer.add(name="x", dims=[2**40], data_type=1), "a tensor"),
    "strings": (node("Cast", ["action"], ["x"], to=TensorProto.STRING), "a cast"),
    "a shadowed name": (node("Relu", ["action"], ["bias"]), "no name of its own"),
    "many nodes": (lambda model: model.graph.node.extend([onnx.NodeProto()] * 1000), "over 1,000 nodes"),
    "very many parts": (lambda model: model.graph.node.extend([onnx.NodeProto()] * 60_000), "over 50,000 parts"),
}


@pytest.fixture
def model(seeker, monkeypatch):
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: pytest.fail("It reached ONNX Runtime."))
    loaded = onnx.load(seeker)
    del loaded.metadata_props[-1]
    return loaded


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_is_refused(model, tmp_path, name):
    spoil, words = HOSTILE[name]
    spoil(model)
    (tmp_path / "policy.onnx").write_bytes(sealed(model.SerializeToString()))
    with pytest.raises(InputError, match=f"{words}.*which no policy may have"):
        Policy(tmp_path)


def test_a_second_graph_which_protobuf_would_merge_in_is_refused(model, tmp_path):
    data = model.SerializeToString() + onnx.ModelProto(graph=BODY).SerializeToString()
    (tmp_path / "policy.onnx").write_bytes(sealed(data))
    with pytest.raises(InputError, match="2 of 'graph'"):
        Policy(tmp_path)


def test_an_oversized_file_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "policy.onnx").open("wb") as file:
        file.truncate(2**29 + 1)
    monkeypatch.setattr(type(tmp_path), "open", lambda *_: pytest.fail("It was opened."))
    with pytest.raises(InputError, match="limit of 512 MiB"):
        Policy(tmp_path)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(changes=st.lists(st.tuples(st.integers(0, 119), st.integers(0, 255)), min_size=1, max_size=4))
def test_whatever_passes_is_plain_to_onnx_own_parser_too(seeker, changes):
    data = bytearray(seeker.read_bytes())
    for index, byte in changes:
        data[index] = byte
    try:
        Model(bytes(data)).screen({"observation": 3}, 7)
    except Unfit:
        return
    graph = onnx.load_from_string(bytes(data)).graph
    assert {(each.domain, each.op_type) for each in graph.node} <= {("", "Gemm")}
    assert not any(each.external_data or each.data_location for each in graph.initializer)
