"""Ten minutes of driving at 200 Hz through server and serial port, with an empty timed loop running beside it."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.resident import resident
from robopg.clock import SystemClock
from robopg.drive.metronome import ticks
from robopg.workflows.processes import running

TICK = 0.005
MEMORY_TARGETS = {"driver": 120, "server": 150}
"""MB."""


def empty_loop(seconds: float) -> float:
    count = round(seconds / TICK)
    return sum(missed for _, missed in islice(ticks(SystemClock(), TICK), count)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one minute")
    parser.add_argument("--policy", type=Path, help="an OpenArm policy; by default one is trained first")
    flags = parser.parse_args()
    seconds = 60 if flags.quick else 600
    with TemporaryDirectory() as scratch:
        if flags.policy is None:
            subprocess.run([sys.executable, "-m", "robopg", "train", f"--out={scratch}"], check=True, stdout=sys.stderr)
        with (
            running("serve", flags.policy or scratch, "--listen=0") as server,
            running("emulate", f"--link={scratch}/port") as port,
            ProcessPoolExecutor(1, get_context("spawn")) as beside,
        ):
            idle = beside.submit(empty_loop, seconds)
            places = f"--port={port.address}", f"--server={server.address}", f"--log={scratch}"
            command = [sys.executable, "-m", "benchmarks.metered_drive", "--arm=openarm", f"--episodes={seconds // 3}"]
            printed = subprocess.run([*command, *places], stdout=subprocess.PIPE, text=True).stdout
            summary, meter = map(json.loads, printed.splitlines())
            peaks = {"driver": meter["peak"], "server": resident(server.process.pid, "VmHWM")}
    work = np.array(meter["work"][1 - summary["ticks"] :]) * 1e6
    figures = {
        "ticks": summary["ticks"],
        "missed_share": summary["missed_ticks"] / summary["ticks"],
        "empty_loop_missed_share": idle.result(),
        "late_replies": summary["late_replies"],
        "success_rate": summary["success_rate"],
        "fault": summary["fault"],
        "work_us": {
            "mean": work.mean(),
            **{f"p{p}": np.percentile(work, p) for p in (50, 99, 99.9)},
            "max": work.max(),
        },
        "memory_mb_every_30_s": meter["memory"],
        "peak_memory_mb": peaks,
        "memory_targets_mb": MEMORY_TARGETS,
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
