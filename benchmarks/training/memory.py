"""What a replay buffer takes, and whether a run grows once it is full. Read from Linux's account of the process."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import Row


def rows(quick: bool) -> dict[str, Row]:
    command = [sys.executable, "-m", __name__, str(50_000 if quick else 300_000)]
    runs = [map(float, subprocess.check_output(command).split()) for _ in range(1 if quick else 5)]
    taken, raw, full, peak = zip(*runs, strict=True)
    return {
        "replay buffer": Row(taken, raw, "its float32 contents", "MB", 1 / 1.2),
        "peak memory, a buffer's worth of steps and a checkpoint later": Row(peak, full, "when it filled", "MB", 0.98),
    }


def _megabytes(field: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


def _measure(buffer: int) -> None:
    from robopg.learn import Progress, train
    from robopg.policy import Policy

    marks: list[tuple[int, float, float]] = []

    def note(now: Progress) -> None:
        if now.curve:  # the first validation takes memory of its own
            marks.append((now.steps, _megabytes("VmRSS"), _megabytes("VmHWM")))

    with TemporaryDirectory() as out:
        settings = {"envs": 128, "buffer": buffer, "steps": 2 * buffer, "validations": 20, "validation_episodes": 2}
        contract = Policy(train(out=out, report=note, **settings).policy).contract
    (first, before, _), (last, full, _) = marks[0], next(mark for mark in marks if mark[0] >= buffer)
    floats = (min(last, buffer) - first) * (contract.observation_size + contract.action_size + 1)
    print(full - before, floats * 4 / 1e6, full, marks[-1][2])


if __name__ == "__main__":
    _measure(int(sys.argv[1]))
