import shutil
import subprocess
import sys
from contextlib import ExitStack

import grpc
import numpy as np
import pytest

from robopg.control.state import ArmState, Command, Input
from robopg.policy import Policy
from tests.serve.hosts import in_thread

SERVE = """
import signal, sys
from robopg.serve import serve
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it as ignored
serve(*sys.argv[1:], ready=lambda address: print(address, flush=True))
print("loaded:", [name for name in ("torch", "mujoco", "gymnasium") if name in sys.modules])
"""


@pytest.fixture(scope="session")
def serving():
    """`with serving(source, listen) as address`: a server in a thread."""
    return in_thread


@pytest.fixture
def spawn():
    """`process, address = spawn(source, listen)`: a server in a process."""
    with ExitStack() as processes:

        def start(source, listen="0"):
            command = [sys.executable, "-c", SERVE, source, listen]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            processes.enter_context(process)
            processes.callback(process.kill)
            address = process.stdout.readline().strip()
            assert address, process.stderr.read()
            return process, address

        yield start


@pytest.fixture(scope="module")
def address(policy_file, fr3_policy_file, gym_policy_file, tmp_path_factory):
    """A server of three policies: openarm, fr3 and gym."""
    folder = tmp_path_factory.mktemp("policies")
    for name, file in {"openarm": policy_file, "fr3": fr3_policy_file, "gym": gym_policy_file}.items():
        shutil.copy(file, folder / f"{name}.onnx")
    (folder / "notes.txt").write_text("not a policy")
    (folder / "old").mkdir()
    (folder / "old/broken.onnx").write_text("not directly in the folder")
    with in_thread(folder) as bound:
        yield bound


@pytest.fixture
def channel(address):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


@pytest.fixture(scope="session")
def policy(policy_file):
    return Policy(policy_file)


@pytest.fixture
def state(policy):
    """The arm at rest at home, with a goal at a corner of its box."""
    spec, task = policy.contract.arm_section()
    home = spec.arm.column("home")[None]
    goal = Input(np.array([task.box.high]), np.zeros(1))
    return ArmState(home, np.zeros_like(home), np.array([spec.arm.tick]), Command.at_rest(home), {"goal": goal})
