"""What a replay buffer takes, and whether a run grows once it is full."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.resident import resident
from benchmarks.results import Row
from robopg.learn import Progress, train
from robopg.learn.buffer import ReplayBuffer

_PUSHER = {"observation_size": 23, "action_size": 7}


def rows(quick: bool) -> dict[str, Row]:
    taken = sum(table.nbytes for table in ReplayBuffer(10**6, 1, **_PUSHER).tables.values()) / 1e6
    raw = 4 * (sum(_PUSHER.values()) + 1)
    command = [sys.executable, "-m", __name__, str(50_000 if quick else 300_000)]
    full, peak = zip(
        *(map(float, subprocess.check_output(command).split()) for _ in range(1 if quick else 5)), strict=True
    )
    return {
        "replay buffer, a million Pusher steps": Row([taken], [raw], "its float32 contents", "MB", 1 / 1.2),
        "training's peak memory, once the buffer is full": Row(peak, full, "when it filled", "MB", 0.98),
    }


def _fill_twice(buffer: int) -> None:
    """Prints the resident memory when the buffer has filled, and the peak by the time the checkpoint is written."""
    marks: list[tuple[int, float, float]] = []

    def note(now: Progress) -> None:
        marks.append((now.steps, resident(os.getpid(), "VmRSS"), resident(os.getpid(), "VmHWM")))

    with TemporaryDirectory() as out:
        train(out=out, report=note, envs=128, buffer=buffer, steps=2 * buffer, validations=20, validation_episodes=2)
    print(next(memory for steps, memory, _ in marks if steps >= buffer), marks[-1][2])


if __name__ == "__main__":
    _fill_twice(int(sys.argv[1]))
