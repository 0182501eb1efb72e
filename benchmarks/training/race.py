"""Trainers in turn on one task, each run a new process with its own seed."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.peers import ROOT, peer_environment, peer_python, shared_requirements
from benchmarks.results import Row, interleaved
from robopg.arm import load_arm
from robopg.errors import RobopgError
from robopg.learn.presets import with_preset

OURS, SB3, SBX = "robopg", "Stable-Baselines3", "SBX"
_MODULES = {OURS: "robopg", SB3: "stable_baselines3", SBX: "sbx"}
_UNITS = {"rate": "steps/s", "cost": "−return"}
_ONE_XLA_THREAD = {"XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false", "NPROC": "1"}


def trainers_python() -> Path:
    wanted = "torch", "stable-baselines3==2.9.2", "sbx-rl==0.28.0", "imageio"
    shared = shared_requirements("gymnasium", "mujoco")
    return peer_python("trainers", "--constraint", str(ROOT / "constraints.txt"), *wanted, *shared)


class Entrant(NamedTuple):
    trainer: str
    given: Mapping[str, Any]
    """Settings as `train` takes them. A peer gets the same, with the preset's filled in."""
    threads: int = 0
    """For a peer."""

    def run(self, **job: Any) -> dict[str, Any]:
        python = sys.executable if self.trainer == OURS else trainers_python()
        variables = peer_environment() | (_ONE_XLA_THREAD if self.threads == 1 else {})
        job |= {"trainer": _MODULES[self.trainer], "given": self.given, "threads": self.threads}
        run = with_preset(self.given)
        job |= {"run": run.model_dump(), "arm": load_arm(run.arm).model_dump()}
        with tempfile.TemporaryDirectory() as scratch:
            job |= {"scratch": scratch, "started": time.monotonic()}
            command = [python, "-m", "benchmarks.training.entrant", json.dumps(job)]
            done = subprocess.run(command, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise RobopgError(f"{self.trainer} failed:\n{done.stderr[-2000:]}")
        return json.loads(done.stdout.splitlines()[-1])

    def but(self, **settings: Any) -> "Entrant":
        return self._replace(given={**self.given, **settings})

    def on_its_best_threads(self, trial_steps: int) -> "Entrant":
        trials = [self._replace(threads=count) for count in sorted({1, min(os.cpu_count() or 1, 4)})]
        return max(trials, key=lambda trial: trial.but(steps=trial_steps, validations=1).run()["rate"])


class Race:
    def __init__(self, entrants: Mapping[str, Entrant], runs: int, **job: Any) -> None:
        self._results: dict[str, list[dict[str, Any]]] = {name: [] for name in entrants}
        for name in interleaved(list(entrants), runs):
            self._results[name].append(entrants[name].but(seed=len(self._results[name])).run(**job))

    def figures(self, name: str, key: str) -> list[float]:
        return [result[key] for result in self._results[name]]

    def best(self, key: str, names: list[str]) -> str:
        return (max if key == "rate" else min)(names, key=lambda name: median(self.figures(name, key)))

    def row(self, key: str, peer: str, target: float | None = None, ours: str = OURS) -> Row:
        return Row(self.figures(ours, key), self.figures(peer, key), peer, _UNITS.get(key, "s"), target, key != "rate")
