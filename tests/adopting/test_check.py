"""Each thing that can be wrong in a contract, against an environment that is right."""

import json
import tomllib
from copy import deepcopy
from functools import reduce
from operator import getitem

import gymnasium
import numpy as np
import pytest
import tomlkit
from typer.testing import CliRunner

from robopg.adopting import MismatchError, adopt, adoption, checking
from robopg.arm import load_arm
from robopg.arm.kinematics import Kinematics
from robopg.cli import app
from robopg.errors import InputError
from robopg.policy import Policy
from robopg.policy.building import Graph
from tests.adopting.elbow_env import XML, Elbow, Hooked
from tests.docs.blocks import block_with

CONTRACT = tomllib.loads(block_with("docs/adopting.md", "# contract.toml").text)
JAW = {"action.gripper": {"closed": 1, "open": -1}, "env.joints.gripper": {"name": "jaw", "scale": 25}}
STEPS = {"action.scale": [-0.1, 0.1, 0.1], "action.offset": 0}


def linear_model(path, origin="zero", jaw=False, limit=None):
    """It heads for the goal by the arm's Jacobian in the middle of the box."""
    tool, jacobian = Kinematics(load_arm("openarm")).tool_and_jacobian(np.array([0, 0.3, 0, 1.5, 0, 0, 0]))
    inverse, gain = (
        np.linalg.inv(jacobian[:, [3, 0, 1]] * [-1, 1, 1]).T,
        {"zero": 2, "command": 4, "measured": 10}[origin],
    )
    weights, biases = np.zeros((12 + jaw, 3 + jaw)), np.zeros(3 + jaw)
    weights[:3, :3], weights[6:9, :3] = -gain * (origin != "zero") * np.eye(3), gain * inverse
    biases[:3], biases[3:] = -gain * (tool + np.eye(3)[2]) @ inverse, 0.5
    graph = Graph()
    x = graph("Gemm", "x", weights, biases)
    if limit:
        graph("Tanh", graph("Div", x, limit))
    path.write_bytes(graph.model({"x": len(weights)}, len(biases)).SerializeToString())
    return path


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "_EPISODES", 4)
    monkeypatch.setattr(adoption, "_EPISODES", 10)

    def run(changes, kind=Elbow, **settings):
        contract = deepcopy(CONTRACT)
        for name, value in changes.items():
            *tables, key = (int(part) if part.isdigit() else part for part in name.split("."))
            table = reduce(getitem, tables, contract)
            table.pop(key) if value is None else table.__setitem__(key, value)
        (tmp_path / "contract.toml").write_text(tomlkit.dumps(contract))
        spec = gymnasium.envs.registration.EnvSpec("Own-v0", kind, kwargs=settings, disable_env_checker=True)
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        model = linear_model(
            tmp_path / "model.onnx", settings.get("origin", "zero"), settings.get("jaw", False), settings.get("limit")
        )
        return adopt(model, tmp_path / "contract.toml", tmp_path / "out.onnx", env=spec.id)

    return run


def shown(change):
    return {"shown": lambda it: np.r_[change(it)]}


WAVE = shown(lambda it: (*it[:3], np.cos(it[1]), 7, it[5].clip(-0.05, 0.05), *it[6:]))
SINES = [
    CONTRACT["observation"][0],
    {"term": "joint_position", "joints": ["joint1"], "function": "cos"},
    {"constant": 7},
    {"term": "joint_velocity", "columns": [1], "scale": 0.1, "clip": 0.05},
    *CONTRACT["observation"][2:],
]


@pytest.mark.parametrize(
    ("changes", "settings"),
    [
        ({"env": None}, {"kind": Hooked}),
        (STEPS | {"action.origin": "command"}, {"origin": "command"}),
        (STEPS | {"action.origin": "measured"}, {"origin": "measured"}),
        (JAW, {"jaw": True}),
        ({"action.clip": None, "action.stretch": 2}, {"limit": 2.0}),
        ({"observation": SINES}, WAVE),
    ],
    ids=["hook", "command", "measured", "gripper", "stretch", "functions"],
)
def test_a_right_contract_passes_and_reaches_goals_on_our_arm(attempt, changes, settings):
    adopted = attempt(changes | {"duration": 4}, **settings)
    assert adopted.env_distance < 0.015
    assert adopted.success_rate >= 0.8
    assert Policy(adopted.policy).contract.origin.env == "Own-v0"


TURNED = shown(lambda it: (*it[:6], 0.8 * it[6] + 0.6 * it[7], *it[7:]))
WRONG = [
    ({"rate": 20}, {}, "set rate = 10"),
    ({"env.joints.joint4": "elbow"}, {}, "sign. Negate scale in env.joints for joint4"),
    ({"env.joints.joint1": "lift", "env.joints.joint2": "swing"}, {}, "order. joint1 and joint2 are swapped"),
    ({"env.base": None}, {}, r"frame. Set env.base = { position = \[0.0, 0.0, 1.0\]"),
    ({"env.joints.joint4.offset": 0.2}, {}, r"offset. Add -0\.(200|199|201) to env.joints.joint4"),
    ({}, {"xml": XML.replace("0.386", "0.4")}, r"tool = \[-0.01, 0.0, -0.184\]"),
    ({"observation.0.joints": ["joint4", "joint2", "joint1"]}, {}, "1, joint_position of joint2: order.* of joint1 "),
    ({"observation.1.scale": 0.1}, {}, "Observation 3, joint_velocity of joint4: sign.* scale = -0.1"),
    ({"observation.1.scale": [-0.1, 0.1, 0.105]}, {}, "Observation 5, joint_velocity of joint2: scale"),
    ({"observation.0.offset": [1.5, 0, 0.29]}, {}, "of joint2: offset.* offset = 0.3 "),
    ({"observation.2": "input(goal)"}, {}, r"8, input\(goal\)\[2\]: offset, or frame.* offset = -1 "),
    ({"observation.2": "tool_error(goal)"}, {}, r"another term. The environment's is input\(goal\)\[0\]"),
    ({"observation.3": "input(action@2)"}, {}, r"is input\(action@1\) of joint4"),
    ({}, TURNED, r"6, input\(goal\)\[0\]: frame"),
    ({}, WAVE, r"the cos of joint_position of joint1.*always 7.*5, .*: clip.* \[-0.05, 0.05\]"),
    ({"observation.1.clip": 0.1}, {}, "joint_velocity of joint4: clip"),
    ({"action.joints": ["joint4", "joint2", "joint1"]}, {}, "Action 1, for joint2: order. It moves joint1"),
    ({"action.scale": 0.5}, {}, "Action 0, for joint4: sign"),
    ({"action.scale": [-0.5, 0.4, 0.5]}, {}, "Action 1, for joint1: scale.* scale = 0.5,"),
    ({"action.offset": [1.5, 0, 0.35]}, {}, "Action 2, for joint2: offset.* offset = 0.3,"),
    ({}, {"origin": "command"}, 'set "command" or "measured"'),
    (STEPS | {"action.origin": "command"}, {}, 'set "zero"'),
    (STEPS | {"action.origin": "command"}, {"origin": "measured", "xml": XML.replace("200", "80")}, "scale, or origin"),
    (JAW | {"action.gripper": {"closed": -1, "open": 1}}, {"jaw": True}, "closed gives the opening 1.00"),
    ({"action.clip": None}, {}, r"set action.clip = \[-1.0, 1.0\]"),
    ({}, {"limit": 2.0}, r"set action.stretch = \[-2.0, 2.0\]"),
    ({"goal_box.high": [0.43, -0.18, 0]}, {}, "goals that the model never met"),
]


@pytest.mark.parametrize(("changes", "settings", "words"), WRONG, ids=[words[:30] for *_, words in WRONG])
def test_a_wrong_contract_is_named_and_nothing_is_written(attempt, tmp_path, changes, settings, words):
    with pytest.raises(MismatchError, match=words):
        attempt(changes, **settings)
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize(
    ("changes", "settings", "words"),
    [
        ({"rate": 30}, {}, "Give an arm file with rate = 180"),
        ({"observation.0.term": "joint_postion"}, {}, "Did you mean 'joint_position'"),
        ({"observation.0.scale": [1, 1]}, {}, "joint_position's scale has 2 values; it needs one, or 3"),
        ({"observation.2.joints": ["joint1"]}, {}, "no value for each joint"),
        ({"observation.2.columns": [3]}, {}, "columns 0 to 2, not 3"),
        ({"observation.3": None}, {}, r"takes the shape \[1, 12\], and the contract's observation has 9"),
        ({"action.joints": ["joint4", "joint4", "joint1"]}, {}, "twice"),
        ({"action.clip": [1, -1]}, {}, "low below high"),
        ({"normaliser": {"mean": [0, 0], "variance": 1}}, {}, "normaliser.mean has 2 values"),
        ({"env.joints.joint1": None}, {}, "no joint 'joint1'. Set env.joints.joint1 to one of swing, lift"),
        ({"env.points.goal": None}, {}, "Set env.points.goal"),
        (STEPS | {"action.origin": "measured"}, {"origin": "measured", "kind": Hooked}, "servos' targets"),
    ],
)
def test_bad_input_names_its_cause(attempt, changes, settings, words):
    with pytest.raises(InputError, match=words):
        attempt(changes, **settings)


def test_with_no_environment_it_takes_a_flag_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = linear_model(tmp_path / "model.onnx").read_bytes()
    (tmp_path / "contract.toml").write_text(tomlkit.dumps(CONTRACT))
    with pytest.raises(InputError, match="--unchecked"):
        adopt("model.onnx", "contract.toml", "out.onnx")
    with pytest.raises(InputError, match="exists"):
        adopt("model.onnx", "contract.toml", "model.onnx", unchecked=True)
    assert (tmp_path / "model.onnx").read_bytes() == before
    assert not adopt("model.onnx", "contract.toml", "out.onnx", unchecked=True).checked
    assert Policy("out.onnx").contract.origin.env is None
    (tmp_path / "contract.toml").write_text(tomlkit.dumps(CONTRACT | {"rate": 25}))
    done = CliRunner().invoke(app, "adopt model.onnx --contract contract.toml --out b.onnx --env Elbow-v0 --json")
    assert (done.exit_code, len(json.loads(done.stdout)["problems"])) == (1, 1)
