"""One timed run of one trainer, in a process of its own: `python -m benchmarks.training.entrant JOB_AS_JSON`.

It prints the steady rate as JSON. With a `success` in the job, it ends at the first validation that reaches it.
"""

import json
import os
import sys
import tempfile
import time
from typing import Any


class Stopwatch:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self._marks = job, list[tuple[float, int]]()

    def mark(self, steps: int, success: float | None) -> None:
        # The first updates hold the compilation, and the last step our validation and checkpoint.
        if self._job["run"]["warmup"] + 50 < steps < self._job["run"]["steps"]:
            self._marks.append((time.monotonic(), steps))
        if success is not None and success >= self._job.get("success", 2):
            self.finish(reached=True)

    def finish(self, reached: bool = False) -> None:
        (first, before), (last, after) = self._marks[0], self._marks[-1]
        print(json.dumps({"rate": (after - before) / (last - first), "reached": reached}), flush=True)
        os._exit(0)


def ours(job: dict[str, Any], watch: Stopwatch) -> None:
    from robopg.learn import train

    given = {name: value for name, value in job["run"].items() if name in job["given"]}
    out = tempfile.mkdtemp(dir=job["scratch"])
    train(out=out, report=lambda now: watch.mark(now.steps, now.best.success_rate if now.best else None), **given)


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    watch = Stopwatch(job)
    if job["trainer"] == "robopg":
        ours(job, watch)
    else:
        from benchmarks.training.peer import peer

        peer(job, watch.mark)
    watch.finish()
