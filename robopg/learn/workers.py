"""A3C (Mnih et al., 2016): A2C on processes that each step the same weights, with no lock and no waiting.

The weights and the normalisers lie in one mapped file. Each worker keeps its own averages for Adam, as a momentum read
without the power that goes with it would make a huge step. The first worker's are the ones in the checkpoint.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import IO, Any

import cloudpickle
import gymnasium
import numpy as np
import torch
from gymnasium.envs.registration import EnvSpec, load_env_creator

from robopg.errors import InputError, RobopgError
from robopg.interrupts import Interrupts
from robopg.learn.agent import Agent
from robopg.learn.checkpoint import Arrays
from robopg.learn.collector import Collector, Tally
from robopg.learn.divergence import Diverged
from robopg.learn.header import Header
from robopg.learn.on_policy import OnPolicy
from robopg.learn.optimiser import Weights, is_adams
from robopg.learn.tuning import tuned_torch
from robopg.simulate.tasks import TaskSource

_LOOK_EVERY = 0.02
_DIVERGED = 3
"""An exit status."""
_LOSSES = ("loss/actor", "loss/critic")


class Workers:
    """This process only looks on. Its agent gets a copy of the shared weights each time."""

    sound = True

    def __init__(
        self, header: Header, source: TaskSource | None, agent: Agent, tally: Tally, rng: np.random.Generator
    ) -> None:
        self._agent, self._tally, self._before = agent, tally, replace(tally)
        self.losses: dict[str, float] = {}
        with ExitStack() as stack:
            file = stack.enter_context(tempfile.TemporaryFile())
            self._weights, self._reports = _mapped(file, agent)
            for name, tensor in agent.weights.items():
                self._weights[name].copy_(tensor)
            self._reports[:, 0] = [_share(tally.steps, i, header) for i in range(header.run.workers)]
            self._processes, task = [], source if header.contract.control else None
            for index, seed in enumerate(rng.integers(2**62, size=header.run.workers).tolist()):
                job = [
                    header.model_dump_json(),
                    _registered(header.run.env),
                    task,
                    index,
                    seed,
                    file.fileno(),
                    os.getpid(),
                ]
                self._processes.append(_start(job, file, stack))
            self.close = stack.pop_all().close

    def rounds(self) -> Iterator[None]:
        running = True
        while running:
            time.sleep(_LOOK_EVERY)
            for process, said in self._processes:
                if process.poll():
                    said.seek(0)
                    kind = Diverged if process.returncode == _DIVERGED else RobopgError
                    raise kind(said.read().decode() or f"A worker ended with the status {process.returncode}.")
            running = any(process.returncode is None for process, _ in self._processes)
            steps, updates, episodes, returns, *_ = self._reports.sum(axis=0).tolist()
            tally, before = self._tally, self._before
            tally.steps, tally.updates = int(steps), before.updates + int(updates)
            tally.episodes, tally.returns = before.episodes + int(episodes), before.returns + returns
            for name, tensor in self._agent.weights.items():
                tensor.copy_(self._weights[name])
            if updates:
                self.losses = dict(zip(_LOSSES, self._reports[0, -2:].tolist(), strict=True))
            yield

    def buffer(self) -> Arrays:
        return {}


def _registered(env: str | None) -> dict[str, EnvSpec]:
    """The task as this process knows it, which may be from the caller's own script. An id may lack its version."""
    specs = {}
    for name, spec in gymnasium.registry.items():
        if env in (name, name.rpartition("-v")[0]):
            maker: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
            specs[name] = replace(spec, entry_point=maker)
    return specs


def _start(job: list[object], shared: IO[bytes], stack: ExitStack) -> tuple["subprocess.Popen[bytes]", IO[bytes]]:
    """The process, and a file in which it says why it failed.

    Not by multiprocessing, which would run the caller's script again. Ctrl-C does not reach its process group.
    """
    given, said = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))  # noqa: SIM115
    try:
        cloudpickle.dump([*job, said.fileno()], given)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"a3c cannot send this environment to its workers: {error}. Use --algo a2c.") from error
    given.seek(0)
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import work; work()"],
        stdin=given,
        pass_fds=[shared.fileno(), said.fileno()],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process, said


def _share(steps: int, index: int, header: Header) -> int:
    return (steps + index) // header.run.workers


def _mapped(file: IO[bytes], agent: Agent) -> tuple[Weights, np.ndarray]:
    """The weights, and for each worker a row of its tally and its losses."""
    fields = [(name, tensor.numpy().dtype, tensor.shape) for name, tensor in agent.weights.items()]
    layout = np.dtype([*fields, ("reports", float, (agent.run.workers, 4 + len(_LOSSES)))], align=True)
    shared = np.memmap(file, layout, "r+", shape=())
    return {name: torch.from_numpy(shared[name]) for name in agent.weights}, np.asarray(shared["reports"])


def work() -> None:
    """A worker's whole life. It ends with its share of the steps or with its parent, and leaves signals to that."""
    text, registered, task, index, seed, descriptor, parent, said = pickle.load(sys.stdin.buffer)
    gymnasium.registry.update(registered)
    header = Header.parse_json(text, "a worker")
    run = header.run.model_copy(update={"steps": _share(header.run.steps, index, header)})
    agent, rng = header.model_copy(update={"run": run}).new_agent(), np.random.default_rng(seed)
    with os.fdopen(descriptor, "r+b") as file:
        shared, reports = _mapped(file, agent)
    agent.weights = {name: tensor.clone() if index and is_adams(name) else tensor for name, tensor in shared.items()}
    tally = Tally(steps=int(reports[index, 0]))
    try:
        with Interrupts(), tuned_torch(run), closing(header.environments(task, run.envs, training=True)) as envs:
            trainer = OnPolicy(agent, Collector(envs, agent.actions, tally, run.steps, seed), rng, cores=1)
            for _ in trainer.rounds():
                losses = (trainer.losses.get(name, 0.0) for name in _LOSSES)
                reports[index] = tally.steps, tally.updates, tally.episodes, tally.returns, *losses
                if os.getppid() != parent:
                    return
    except RobopgError as error:
        os.write(said, f"In worker {index + 1}, which counts its own steps: {error}".encode())
        sys.exit(_DIVERGED if isinstance(error, Diverged) else 1)
