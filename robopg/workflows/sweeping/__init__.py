"""Many trainings at once: seeds, a grid of settings, or a search among them."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from robopg.errors import RobopgError
from robopg.files import claimed
from robopg.workflows.sweeping.results import Sweep, Trial

__all__ = ["Sweep", "Trial", "sweep"]


def sweep(
    file: str | Path | None = None,
    *,
    out: str | Path,
    cluster: str | None = None,
    workers: int | None = None,
    insecure: bool = False,
    report: Callable[[str], None] = lambda _: None,
    **settings: Any,
) -> Sweep:
    """Train each trial with each seed, and copy the best policy to `out/policy.onnx`. Runs that `out` has are kept.

    `settings` are the fields of `Plan`, and win over the TOML `file`. `cluster` is a Dask scheduler's address; without
    it, `workers` processes of this computer do the work. `report` is given a line of text for each thing that happens.
    `insecure` allows a cluster with no TLS off loopback.
    """
    from robopg.cluster import connected
    from robopg.simulate import evaluate
    from robopg.workflows.sweeping.folder import Folder
    from robopg.workflows.sweeping.job import run_job
    from robopg.workflows.sweeping.plan import read_plan
    from robopg.workflows.sweeping.pool import Pool
    from robopg.workflows.sweeping.schedule import Schedule

    plan = read_plan(file, settings)
    with claimed(Path(out), "sweep"):
        folder = Folder(Path(out), plan)
        with closing(Pool(run_job, connected(cluster, workers, insecure), report)) as pool:
            trials = sorted(Schedule(plan, folder, pool, report).run(), key=lambda trial: trial.rank, reverse=True)
        best = trials[0]
        if best.best_seed is None:
            raise RobopgError(f"No run gave a policy. Trial {best.number}, {best.failures[0]}")
        policy = folder.promote(best.number, best.best_seed)
        score = evaluate(policy, episodes=plan.episodes, env=plan.env, task=None if plan.env else plan.loaded_task)
    return Sweep(policy, best.number, best.best_seed, best.settings, score.mean_return, score.success_rate, (*trials,))
