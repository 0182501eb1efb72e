"""The ways that take more than a line: those with a server or another process."""

import shutil
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.everything.inputs import Inputs
from robopg.control.step import ControlStep
from robopg.drive import Driver
from robopg.emulate import Lockstep, emulate
from robopg.errors import RobopgError
from robopg.policy import Policy
from robopg.policy.trained_range import at_home
from robopg.serve import serve
from robopg.wire.client import Client
from robopg.workflows.processes import running

_NAME = "p0"
_PATIENCE = 20.0
_versions = count(6)


def start_and_stop(*arguments: object) -> None:
    with running(*arguments):
        pass


def serve_briefly(folder: Path) -> None:
    stop = threading.Event()
    serve(folder, "0", ready=lambda _: stop.set(), stop=stop)


def emulate_briefly(link: Path) -> None:
    stop = threading.Event()
    emulate("openarm", link, ready=stop.set, stop=stop)


def client(it: Inputs, versions: int = 1) -> Client:
    """It has connected."""
    (made := it.running.enter_context(Client(it.server(versions), _NAME))).describe()
    return made


def newest(it: Inputs, versions: int) -> str:
    """The name of a policy that has just been given a version to roll back from."""
    version, asker = str(next(_versions)), client(it, versions)
    shutil.copy(it.policy(), it.shelf(versions) / _NAME / f"{version}.onnx")
    _until(lambda: asker.describe().version == version, pause=0.05)
    return _NAME


def act(it: Inputs, calls: int) -> Callable[[], object]:
    return _repeated(calls, client(it).act, _observation(it)[0])


def act_here(it: Inputs, calls: int) -> Callable[[], object]:
    return _repeated(calls, Policy(it.policy()), _observation(it))


def decide(it: Inputs, calls: int) -> Callable[[], object]:
    return _repeated(calls, client(it).decide, at_home(Policy(it.policy()).contract))


def decide_here(it: Inputs, calls: int) -> Callable[[], object]:
    policy = Policy(it.policy())
    return _repeated(calls, ControlStep(policy.contract.arm_section()[0]).decide, at_home(policy.contract), policy)


def control(it: Inputs, decisions: int) -> Callable[[], object]:
    policy, sequence = Policy(it.policy()), count(1)
    stream, state = client(it).stream(policy.digest), at_home(policy.contract)
    _until(lambda: stream.live, pause=0.01)

    def ask() -> None:
        stream.send(number := next(sequence), state)
        _until(partial(stream.poll, number), pause=0)

    return _repeated(decisions, ask)


def drive(it: Inputs, episodes: int) -> Callable[[], object]:
    """Its log is kept for the cases that read one."""
    it.policy()
    return partial(it.episodes, episodes, again=True)


def push(it: Inputs, policy: Path, episodes: int) -> None:
    """The emulator's camera feeds the driver."""
    world = Lockstep("openarm-table", seed=it.seed)
    with closing(Driver("openarm-table", world.port, policy=policy, clock=world.clock, log=it.new())) as driver:
        world.film(driver.feed)
        driver.plan(episodes, seed=it.seed)
        if fault := driver.run().fault:
            raise RobopgError(f"A drive ended early: {fault}")


def _observation(it: Inputs) -> Any:
    return np.random.default_rng(it.seed).normal(size=(1, Policy(it.policy()).contract.observation_size)).astype("f")


def _repeated(times: int, call: Callable[..., object], *arguments: Any) -> Callable[[], object]:
    return lambda: [call(*arguments) for _ in range(times)]


def _until(look: Callable[[], object], pause: float) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not look():
        if time.monotonic() > deadline:
            raise RobopgError(f"The server did not get there in {_PATIENCE:g} s.")
        time.sleep(pause)
