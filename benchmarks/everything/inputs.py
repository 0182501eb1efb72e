"""The cases' inputs, each made from the seed when it is first needed."""

import json
import math
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from benchmarks.logs.files import write_bag, write_table
from robopg.arm import load_arm
from robopg.bus.axis import axes
from robopg.drive import drive
from robopg.emulate import Lockstep, Mismatch
from robopg.errors import RobopgError
from robopg.learn import checkpoint, train
from robopg.learn.loop import SAVED
from robopg.workflows.processes import running

BRIEF = {"steps": 640, "warmup": 320, "validations": 2, "validation_episodes": 2}
"""Settings for a policy that is of the usual size, and has learnt nothing."""


def _once(make: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(make)
    def made(self: "Inputs", *arguments: Any) -> Any:
        if (make, arguments) not in self.made:
            self.made[make, arguments] = make(self, *arguments)
        return self.made[make, arguments]

    return made


def _while_running(start: Callable[..., str]) -> Callable[..., str]:
    """As `_once`, for a process that lasts to the end of the case."""

    def started(self: "Inputs", *arguments: Any) -> str:
        self.running.callback(self.made.pop, (start, arguments), None)
        return _once(start)(self, *arguments)

    return started


class Inputs:
    def __init__(self, folder: Path, seed: int) -> None:
        self.seed, self._folder, self._numbers, self._rng = seed, folder, count(), np.random.default_rng(seed)
        self.made: dict[Any, Any] = {}
        self.running = ExitStack()

    def new(self, suffix: str = "") -> Path:
        """A name that nothing has yet."""
        return self._folder / f"n{next(self._numbers)}{suffix}"

    def written(self, suffix: str, text: str) -> Path:
        (path := self.new(suffix)).write_text(text)
        return path

    @_once
    def run(self, arm: str = "openarm", width: int | None = None) -> Path:
        hidden = {"hidden": [width]} if width else {}
        return train(out=self.new(), arm=arm, seed=self.seed, **BRIEF, **hidden).policy.parent

    def policy(self, arm: str = "openarm") -> Path:
        return self.run(arm, None) / "policy.onnx"

    @_once
    def runs(self, number: int) -> Path:
        """Three seeds of each setting. They are one run under other names."""
        folder, groups = self.new(), [group for group in SAVED if group != "buffer"]
        header, arrays = checkpoint.load(self.policy().parent, *groups)
        for index in range(number):
            run = header.run.model_copy(update={"seed": index % 3, "gamma": 0.99 - index // 3 / 1000})
            (folder / str(index)).mkdir(parents=True)
            checkpoint.save(
                folder / str(index), header.model_copy(update={"run": run}), dict(zip(groups, arrays, strict=True))
            )
        return folder

    @_once
    def shelf(self, versions: int) -> Path:
        """A server's folder, with a name for each five versions."""
        folder = self.new()
        for index in range(versions):
            (path := folder / f"p{index // 5}" / f"{index % 5 + 1}.onnx").parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.policy(), path)
        return folder

    @_once
    def log(self, suffix: str, seconds: int) -> Path:
        """Seven joints at 500 Hz, in someone else's format."""
        (write_table if suffix in (".csv", ".parquet") else write_bag)(path := self.new(suffix), seconds, self.seed)
        return path

    def driven(self, arm: str = "openarm", **settings: Any) -> Path:
        """The log of a drive in lockstep, on an arm that is a little unlike its file."""
        gains, friction = np.random.default_rng(self.seed).uniform(0.9, 1.1, 2)
        world = Lockstep(arm, Mismatch(gains=gains, friction=friction), self.seed)
        summary = drive(arm, world.port, log=self.new(), seed=self.seed, clock=world.clock, **settings)
        if summary.fault or not summary.log:
            raise RobopgError(f"A drive ended early: {summary.fault}")
        return summary.log

    def episodes(self, number: int, again: bool = False) -> Path:
        """With `again` it drives even if it has done so before."""
        if again or number not in self.made:
            self.made[number] = self.driven(policy=self.policy(), episodes=number)
        return self.made[number]

    @_once
    def excited(self, seconds: int) -> Path:
        return self.driven("so101", excite=seconds)

    @_once
    def model(self, vertices: int) -> Path:
        """Six links, each a mesh with so many vertices."""
        meshes, bodies = [], []
        for index in range(6):
            points = self._rng.normal(size=(vertices, 3))
            points = points / np.linalg.norm(points, axis=1)[:, None] * (0.02, 0.02, 0.05) + (0, 0, 0.05)
            meshes.append(f'<mesh name="m{index}" vertex="{" ".join(map(str, points.ravel().round(6)))}"/>')
            joint = f'<joint name="j{index}" axis="{"0 1 0" if index % 3 else "0 0 1"}" range="-110 110"/>'
            bodies.append(f'<body name="b{index}" pos="0 0 0.1">{joint}<geom type="mesh" mesh="m{index}"/>')
        chain = "".join(bodies) + "</body>" * len(bodies)
        return self.written(".xml", f"<mujoco><asset>{''.join(meshes)}</asset><worldbody>{chain}</worldbody></mujoco>")

    @_once
    def cluttered(self, boxes: int) -> Path:
        """An arm file with so many things behind the arm."""
        corners = self._rng.uniform((-0.6, -0.7, -0.6), (-0.45, 0.3, 0.4), (boxes, 3))
        things = {f"box{at}": {"low": low.tolist(), "high": (low + 0.05).tolist()} for at, low in enumerate(corners)}
        return self.written(".toml", tomlkit.dumps({"extends": "openarm", "workspace": {"keep_out": things}}))

    @_once
    def calibration(self) -> Path:
        """As LeRobot writes an SO-101's."""
        entries = {}
        for axis in axes(load_arm("so101")):
            half = round((axis.upper - axis.lower) / (4 * math.pi) * 4096)
            ends = {"range_min": 2048 - half, "range_max": 2048 + half}
            entries[axis.name] = {"id": axis.motor.id, "drive_mode": 0, "homing_offset": 0, **ends}
        return self.written(".json", json.dumps(entries))

    @_while_running
    def server(self, versions: int) -> str:
        return self.running.enter_context(running("serve", self.shelf(versions), "--listen=0")).address

    @_while_running
    def port(self, arm: str) -> str:
        return self.running.enter_context(running("emulate", f"--arm={arm}", f"--link={self.new()}")).address

    @_while_running
    def driver(self) -> str:
        flags = "--arm=openarm", f"--port={self.port('openarm')}", f"--policy={self.policy()}", "--yes"
        return self.running.enter_context(running("drive", *flags, "--wait", "--listen=0")).address
