"""A run, as a Dask worker sees it.

It trains in a process of its own, which has the main thread, torch's switches and the right to start children. Its
crash leaves the worker standing, and it can be stopped, which a worker's thread cannot.
"""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomlkit
from distributed import Status, get_worker

from robopg import __version__
from robopg.arm import Arm
from robopg.workflows.sweeping import child
from robopg.workflows.sweeping.pool import Lost, tell_share
from robopg.workflows.sweeping.results import Outcome

Delivery = tuple[Outcome, dict[str, bytes]]
"""With the files for the run's folder, by name."""

_LOOK_EVERY = 0.2
_ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
"""Sums come out the same, however many cores the worker has."""


@dataclass(frozen=True)
class Job:
    trial: int
    seed: int
    settings: dict[str, Any]
    arm: Arm | None
    episodes: int
    version: str
    own_task: bytes | None = None

    def __str__(self) -> str:
        return f"trial {self.trial}, seed {self.seed}"


def run_job(job: Job) -> Delivery:
    worker = get_worker()
    if job.version != __version__:
        raise Lost(f"The worker at {worker.address} has robopg {__version__}, not {job.version}.")
    try:
        with TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True) as scratch:
            outcome, run = _train(job, Path(scratch)), Path(scratch, child.RUN)
            if outcome.status == "refused":
                message = f"The worker at {worker.address} cannot train: {outcome.message}"
                return outcome.model_copy(update={"message": message}), {}
            kept = [path for pattern in child.KEPT for path in run.glob(pattern) if outcome.status == "trained"]
            return outcome, {str(path.relative_to(run)): path.read_bytes() for path in kept}
    except OSError as error:
        raise Lost(f"On the worker at {worker.address}: {error}") from error


def _train(job: Job, scratch: Path) -> Outcome:
    settings, arm, said = job.settings | {"seed": job.seed}, scratch / "arm.toml", scratch / "said.txt"
    if job.arm:
        settings["arm"] = str(arm)
        arm.write_text(tomlkit.dumps(job.arm.model_dump(mode="json", exclude_none=True)), "utf-8")
    if job.own_task:
        (scratch / child.TASK).write_bytes(job.own_task)
    environment = os.environ | _ONE_CORE | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(scratch)}
    environment.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's, which makes the allocator ask the system for each tensor
    command = [sys.executable, "-P", "-c", f"from {child.__name__} import main; main()"]
    with (
        said.open("wb") as log,
        subprocess.Popen(
            [*command, str(scratch), json.dumps(settings), str(job.episodes)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=environment,
            process_group=0,
        ) as process,
    ):
        told = ""
        while process.returncode is None:
            if not _wanted():
                raise Lost("Its worker was stopping.")
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LOOK_EVERY)
            with suppress(FileNotFoundError):
                if (percent := (scratch / child.PERCENT).read_text("utf-8")) not in ("", told):
                    tell_share(int(told := percent) / 100)
    if (scratch / child.OUTCOME).exists():
        return Outcome.parse_json((scratch / child.OUTCOME).read_text("utf-8"), "a worker")
    if process.returncode < 0:
        raise Lost(f"Its process was ended by a signal: {signal.strsignal(-process.returncode)}.")
    last = said.read_bytes()[-2000:].decode(errors="replace").strip().rpartition("\n")[2]
    raise Lost(last or f"Its process ended with the status {process.returncode}.")


def _wanted() -> bool:
    """Dask marks the tasks of a client that has left, or was killed."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return task is not None and task.state != "cancelled" and worker.status not in (Status.closing, Status.closed)
