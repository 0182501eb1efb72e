"""Running jobs, each in a process of its own, and keeping their results."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from benchmarks.algorithms.jobs import Job
from benchmarks.peers import SCRATCH, peer_environment
from benchmarks.training.race import trainers_python
from robopg.errors import RobopgError
from robopg.files import write_file

RESULTS = SCRATCH / "algorithms"
_ANY_VENDOR = """
int mkl_serv_intel_cpu(void) { return 1; }
int mkl_serv_intel_cpu_true(void) { return 1; }
int mkl_serv_cpuiszen(void) { return 0; }
"""


@cache
def peer_launch() -> tuple[Path, dict[str, str]]:
    """The peers' Python, and a library to preload. With it MKL takes its fastest code on AMD's processors too."""
    python, library = trainers_python(), SCRATCH / f"any_vendor_{crc32(_ANY_VENDOR.encode())}.so"
    if not library.is_file():
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=_ANY_VENDOR, text=True, check=True)
    return python, {"LD_PRELOAD": str(library)}


def result(job: Job, reuse: bool) -> dict[str, Any]:
    """With `reuse`, the one that an earlier command left, if any."""
    name = "_".join(map(str, job[:5]))
    if job != Job(*job[:5]):
        name += f"_{crc32(repr(job).encode()):08x}"
    path = RESULTS / f"{name}.json"
    if not (reuse and path.is_file()):
        print(name, file=sys.stderr)
        python, variables = (sys.executable, {}) if job.trainer == "robopg" else peer_launch()
        variables = peer_environment() | variables | {"OMP_NUM_THREADS": str(job.threads)}
        command = [python, "-m", "benchmarks.algorithms.entrant", json.dumps(job)]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise RobopgError(f"{name} failed:\n{done.stderr[-2000:]}")
        write_file(path, done.stdout.splitlines()[-1].encode())
    return json.loads(path.read_text())
