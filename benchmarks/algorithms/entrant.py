"""One training run in a process of its own: `python -m benchmarks.algorithms.entrant JOB`, with a `Job` as JSON."""

import importlib
import json
import os
import sys
import time

import torch

from benchmarks.algorithms.jobs import Job
from robopg.simulate.evaluation import score

_EPISODES, _GOALS, _UNSEEN = 100, 500, 2 * 10**6


def _processor_seconds() -> float:
    return sum(os.times()[:4])  # with A3C's workers


def _steady_rate(moments: list[tuple[int, float]], steps: int) -> float | None:
    """Steps a second after the first quarter, which holds the compilation, and before the last validation."""
    steady = [moment for moment in moments if steps / 4 <= moment[0] < steps]
    return (steady[-1][0] - steady[0][0]) / (steady[-1][1] - steady[0][1]) if len(steady) > 1 else None


def main(job: Job) -> None:
    trainer = importlib.import_module(f"benchmarks.algorithms.{'ours' if job.trainer == 'robopg' else 'zoo'}")
    torch.set_num_threads(job.threads)
    torch.set_flush_denormal(True)
    wall, processor = time.monotonic(), _processor_seconds()
    trained = trainer.train(job)
    times = {"seconds": time.monotonic() - wall, "processor_seconds": _processor_seconds() - processor}
    result = score(job.environments(), trained.act, _GOALS if job.on_arm else _EPISODES, _UNSEEN)
    figures = {"return": result.mean_return, "success": result.success_rate, "curve": trained.curve}
    print(json.dumps(figures | times | {"rate": _steady_rate(trained.moments, job.steps)}))


if __name__ == "__main__":
    main(Job(*json.loads(sys.argv[1])))
