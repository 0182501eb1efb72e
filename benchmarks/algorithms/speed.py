"""PPO's steady steps a second, with the Zoo's settings on every trainer. Runs take turns, and have all the cores."""

import os
from statistics import median

from benchmarks.algorithms.jobs import Job
from benchmarks.algorithms.runs import result
from benchmarks.results import Row, interleaved

_PLAIN = {"layer_norm": False, "actor_rate": 1}
_AS_THE_ZOO = {
    "CartPole-v1": _PLAIN
    | {"envs": 8, "horizon": 32, "batch": 256, "epochs": 20, "gamma": 0.98, "gae_lambda": 0.8}
    | {"activation": "tanh", "normalise": False, "learning_rate": 1e-3},
    "Hopper-v5": _PLAIN
    | {"envs": 1, "horizon": 512, "batch": 32, "epochs": 5, "gamma": 0.999, "gae_lambda": 0.99, "hidden": [256, 256]}
    | {"learning_rate": 9.8e-5, "entropy_bonus": 0.0023, "initial_deviation": 0.135, "largest_gradient": 0.7},
}
_STEPS = {"CartPole-v1": 30_720, "Hopper-v5": 10_240}
_NAMES = {"sb3": "Stable-Baselines3", "sbx": "SBX"}


def ppo_speed(runs: int, reuse: bool) -> dict[str, Row]:
    """Stable-Baselines3 has the better of one thread and all. SBX chooses for itself."""
    rows, cores = {}, min(os.cpu_count() or 1, 4)
    for task, settings in _AS_THE_ZOO.items():
        job = Job("robopg", "ppo", task, _STEPS[task], validations=1, threads=cores)
        jobs = [job._replace(settings=settings), *(job._replace(trainer=name) for name in _NAMES)]
        jobs.append(job._replace(trainer="sb3", threads=1))
        rates: list[list[float]] = [[] for _ in jobs]
        for index in interleaved(range(len(jobs)), runs):
            rates[index].append(result(jobs[index]._replace(seed=len(rates[index])), reuse)["rate"])
        for peer, name in _NAMES.items():
            best = max((each for each, job in zip(rates, jobs, strict=True) if job.trainer == peer), key=median)
            rows[f"PPO on {task}, beside {name}"] = Row(rates[0], best, name, "steps/s", 2, lower_is_better=False)
    return rows
