"""What torch exports, as a screened policy that gives what torch does."""

import numpy as np
import onnx
import pytest
import torch
from stable_baselines3 import SAC, TD3
from torch import nn

from robopg.adopting.network import Network
from robopg.errors import InputError
from robopg.policy import Contract, Origin, Policy
from robopg.policy.building import Graph
from robopg.policy.checksum import sealed
from tests.adopting.elbow_env import Elbow

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


class Module(nn.Module):
    def __init__(self, forward, *parts):
        super().__init__()
        self._forward, self.parts = forward, nn.ModuleList(parts)

    def forward(self, x):
        return self._forward(x, *self.parts)


def dense(*middle):
    return nn.Sequential(nn.Linear(12, 16), *middle, nn.Linear(16, 3))


def batch_norm():
    (layer := nn.BatchNorm1d(16))(3 * torch.randn(50, 16) + 1)
    return layer


def sliced(x, first, second):
    joints, rest = x.split([5, 7], dim=1)
    return second(torch.cat([first(joints).relu(), rest[:, [3, 0]], x[:, -1:]], 1)).clamp(-0.2, 0.3)


def actor(algorithm):
    return algorithm("MlpPolicy", Elbow(), buffer_size=1, policy_kwargs={"net_arch": [16]}).policy.actor


def exported(folder, module, rows=1, **options):
    example = torch.zeros(rows, 12, dtype=next(module.parameters()).dtype)
    torch.onnx.export(module.eval(), example, folder / "model.onnx", dynamo=False, **options)
    return folder / "model.onnx"


MODELS = {
    "sac": (lambda: Module(lambda x, it: it(x, deterministic=True), actor(SAC)), {"opset_version": 17}),
    "td3": (lambda: actor(TD3), {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}),
    "activations": (lambda: dense(nn.ELU(0.7), nn.SiLU(), nn.Mish(), nn.SELU(), nn.LeakyReLU(0.2), nn.Dropout()), {}),
    "gelu": (lambda: dense(nn.GELU(), nn.GELU("tanh")), {"opset_version": 20}),
    "norms": (lambda: dense(nn.LayerNorm(16), nn.Tanh(), batch_norm()), {"opset_version": 17}),
    "old": (lambda: dense(nn.LayerNorm(16), nn.GELU(), nn.Hardtanh()), {"opset_version": 9}),
    "slices": (lambda: Module(sliced, nn.Linear(5, 4), nn.Linear(7, 3, bias=False)), {}),
    "double": (lambda: dense(nn.Tanh()).double(), {}),
}


@pytest.mark.parametrize("name", MODELS)
def test_it_gives_what_torch_does_in_any_batch(tmp_path, name):
    torch.manual_seed(0)
    make, options = MODELS[name]
    path = exported(tmp_path, module := make(), **options)
    onnx.save(onnx.load(path), path, save_as_external_data=True, size_threshold=100)
    graph, rows = Graph(), 2 * torch.randn(37, 12, dtype=next(module.parameters()).dtype)
    Network(path, None, 12, 3)(graph, "observation")
    contract = Contract(observation_size=12, action_size=3, origin=Origin(robopg="", algorithm="", seed=0, steps=0))
    (tmp_path / "policy.onnx").write_bytes(sealed(graph.policy(contract, {}).SerializeToString()))
    assert Policy(tmp_path)(rows.numpy().astype(np.float32)) == pytest.approx(module(rows).detach().numpy(), abs=2e-5)


@pytest.mark.parametrize(
    ("forward", "rows", "words"),
    [
        (lambda x, it: it(x) + torch.randn(1, 3), 1, "deterministic=True"),
        (lambda x, it: it(x).argmax(1, keepdim=True).expand(1, 3), 1, "operator 'ArgMax'"),
        (lambda x, it: it(x).cumsum(1), 1, "operator 'CumSum'"),
        (lambda x, it: (it(x).sum(1), it(x)), 1, "has 1 values, and the contract's action has 3. action.output"),
        (lambda x, it: it(x), 4, "a batch of 1"),
        (lambda x, it: it(x).log(), 1, "not finite"),
    ],
)
def test_what_cannot_be_a_policy_is_refused(tmp_path, forward, rows, words):
    with pytest.raises(InputError, match=words):
        Network(exported(tmp_path, Module(forward, dense()), rows), None, 12, 3)


@pytest.mark.parametrize(("data", "words"), [(b"", "cannot be read"), (b"PK\3\4\xff\xff", "export it to ONNX")])
def test_a_file_that_is_no_model_is_refused(tmp_path, data, words):
    (tmp_path / "model.onnx").write_bytes(data)
    with pytest.raises(InputError, match=words):
        Network(tmp_path / "model.onnx", None, 12, 3)
