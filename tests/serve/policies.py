"""Versions of one scripted policy, told apart by a small bias in every action."""

import time

from benchmarks.safety import as_source
from robopg.arm import load_arm
from robopg.serve.folder import stated_digest
from tests.scripted import write_policy

GAIN, STEP = 2.0, 1e-4
CONTRACT = as_source(load_arm("openarm"), None).contract


def put(folder, name, number, contract=CONTRACT):
    """Gives its digest."""
    (path := folder / f"{name}.onnx").parent.mkdir(parents=True, exist_ok=True)
    return stated_digest(write_policy(path, gain=GAIN, constant=number * STEP, contract=contract))


def eventually(check):
    deadline = time.monotonic() + 60
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


def states(client):
    return {(each.name, each.version): each.state for each in client.status().policies}


def serves(client, digest):
    return eventually(lambda: any((it.digest, it.state) == (digest, "current") for it in client.status().policies))
