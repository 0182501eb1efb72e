"""A contract has the lowest format that holds it, and none can take a kernel out of its arrays."""

import json
from pathlib import Path

import pytest

from robopg.errors import InputError
from robopg.policy import Contract, Policy
from robopg.settings import merged

STORED = Path(__file__).parents[1] / "stored"
FIRST = Policy(STORED / "policy-1.onnx").contract.model_dump(mode="json")
TERMS = FIRST["control"]["observation"]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_stored_contract_is_written_as_it_was_read(number):
    contract = Policy(path := STORED / f"policy-{number}.onnx").contract
    assert contract.format == number
    assert contract.model_dump_json().encode() in path.read_bytes()


@pytest.mark.parametrize(
    ("changes", "needed"),
    [
        ({"control": {"inputs": {"goal": {"max_age": 1}, "cup": {}}}}, 1),
        ({"control": {"arm": {"joints": {"joint1": {"deadband": 0.01}}, "bus": {"stay_on": True}}}}, 1),
        ({"control": {"arm": {"randomisation": {"bias": 0.01}}}}, 2),
        ({"control": {"arm": {"randomisation": {"jitter": 0.01}}}}, 3),
        ({"control": {"arm": {"workspace": {"self_clearance": 0.02}}}}, 3),
        ({"control": {"inputs": {"weight": {"size": 1}}}}, 3),
        ({"control": {"inputs": {"goal@1": {}}}}, 3),
        ({"control": {"gripper": "closed"}}, 3),
        ({"task": {"rest_speed": None}}, 3),
        ({"task": {"judged": False}}, 3),
    ],
    ids=json.dumps,
)
def test_the_format_is_the_lowest_that_holds_it(changes, needed):
    assert Contract.parse(merged(FIRST, changes), "test").format == needed


@pytest.mark.parametrize(
    ("control", "message"),
    [
        ({"inputs": {f"wide{n}": {"size": 256} for n in range(999)}}, "255,747 values in all"),
        ({"observation": [*TERMS[:-1], TERMS[-1] | {"input": "", "other": "goal"}]}, "no `input`"),
    ],
)
def test_what_a_kernel_could_not_hold_is_refused(control, message):
    with pytest.raises(InputError, match=message):
        Contract.parse(merged(FIRST, {"control": control}), "test")
