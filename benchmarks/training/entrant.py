"""One timed run of one trainer, in a process of its own: `python -m benchmarks.training.entrant JOB_AS_JSON`.

It prints its figures as JSON. With a `success` in the job, it ends at the first validation that reaches it.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NoReturn

from gymnasium.envs.mujoco.pusher_v5 import PusherEnv

from robopg.simulate import TaskVectorEnv
from robopg.simulate.environments import gymnasium_environments
from robopg.simulate.evaluation import score

Act = Callable[[Any], Any]
_FIRST_UPDATES = 50
"""These rounds hold the compilation."""


class Stopwatch:
    """Every trainer is timed by the same thing: the moments at which it steps its environment."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self._run, self._moments = job, job["run"], list[float]()
        kind: Any = PusherEnv if self._run["env"] else TaskVectorEnv
        step, trained_on = kind.step, []

        def noted(env: Any, action: Any) -> Any:
            trained_on[:] = trained_on or [env]
            if env is trained_on[0]:
                self._moments.append(time.monotonic())
            return step(env, action)

        kind.step = noted

    def validated(self, success: float | None) -> None:
        if success is not None and success >= self._job.get("success", 2):
            self.finish(reached=True)

    def finish(self, act: Act | None = None, reached: bool = False) -> NoReturn:
        seconds, run = time.monotonic() - self._job["started"], self._run
        learning = self._moments[run["warmup"] // run["envs"] - 1 :]
        each = (learning[-1] - learning[_FIRST_UPDATES]) / (len(learning) - 1 - _FIRST_UPDATES)
        figures = {
            "seconds": seconds,
            "start-up": self._moments[0] - self._job["started"],
            "compilation": learning[_FIRST_UPDATES] - learning[0] - _FIRST_UPDATES * each,
            "rate": run["envs"] / each,
            "reached": reached,
        }
        if act and self._job.get("episodes"):
            figures["cost"] = -score(gymnasium_environments(run["env"], 10), act, self._job["episodes"], 0).mean_return
        print(json.dumps(figures), flush=True)
        os._exit(0)


def ours(job: dict[str, Any], validated: Callable[[float | None], None]) -> Act:
    from robopg.learn import train
    from robopg.policy import Policy

    out = tempfile.mkdtemp(dir=job["scratch"])
    return Policy(
        train(out=out, report=lambda now: validated(now.best and now.best.success_rate), **job["given"]).policy
    )


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    watch = Stopwatch(job)
    if job["trainer"] == "robopg":
        watch.finish(ours(job, watch.validated))
    else:
        from benchmarks.training.peer import peer

        watch.finish(peer(job, watch.validated))
