"""Ten minutes of driving at 200 Hz through server and serial port, with an empty timed loop running beside it."""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from robopg.clock import SystemClock
from robopg.drive import drive
from robopg.drive.metronome import ticks
from robopg.workflows.processes import running

TICK = 0.005


class MeteredClock(SystemClock):
    """A tick's work is all that the loop's thread does between two sleeps."""

    def __init__(self, most: int) -> None:
        self.work, self.count, self.memory = np.ones(most), 0, list[float]()
        self._woke = time.thread_time()

    def sleep_until(self, moment: float) -> None:
        self.work[self.count] = time.thread_time() - self._woke
        self.count += 1
        if self.count % round(30 / TICK) == 0:
            self.memory.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20)
        super().sleep_until(moment)
        self._woke = time.thread_time()


def empty_loop(seconds: float) -> float:
    count = round(seconds / TICK)
    return sum(missed for _, missed in islice(ticks(SystemClock(), TICK), count)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one minute")
    parser.add_argument("--policy", type=Path, help="an OpenArm policy; by default one is trained first")
    flags = parser.parse_args()
    seconds = 60 if flags.quick else 600
    clock = MeteredClock(round(2 * seconds / TICK))
    with TemporaryDirectory() as scratch:
        if flags.policy is None:
            subprocess.run([sys.executable, "-m", "robopg", "train", f"--out={scratch}"], check=True, stdout=sys.stderr)
        with (
            running("serve", flags.policy or scratch, "--listen=0") as server,
            running("emulate", f"--link={scratch}/port") as port,
            ProcessPoolExecutor(1, get_context("spawn")) as beside,
        ):
            idle = beside.submit(empty_loop, seconds)
            summary = drive(
                "openarm", port.address, server=server.address, episodes=seconds // 3, log=scratch, clock=clock
            )
    work = clock.work[clock.count - summary.ticks + 1 : clock.count] * 1e6
    figures = {
        "ticks": summary.ticks,
        "missed_share": summary.missed_ticks / summary.ticks,
        "empty_loop_missed_share": idle.result(),
        "late_replies": summary.late_replies,
        "success_rate": summary.success_rate,
        "fault": summary.fault,
        "work_us": {
            "mean": work.mean(),
            **{f"p{p}": np.percentile(work, p) for p in (50, 99, 99.9)},
            "max": work.max(),
        },
        "memory_mb_every_30_s": [round(size, 1) for size in clock.memory],
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
