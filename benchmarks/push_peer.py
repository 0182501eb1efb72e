"""`push` from its sparse reward, beside Stable-Baselines3's SAC with hindsight replay in the same wall time.

The peer runs with each of two sets of settings, and the better counts. A line of JSON follows each run.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.peers import peer_environment
from robopg.simulate import TaskVectorEnv
from robopg.simulate.evaluation import score

OURS = "robopg"
SETTINGS: dict[str, dict[str, Any]] = {
    # Ours, but for the returns over several steps and the slower actor, which it has not got with hindsight replay.
    "preset": {"threads": 1},
    # RL Baselines3 Zoo's for FetchPush, which it tuned with TQC, and otherwise Stable-Baselines3's defaults.
    "zoo": {
        "hidden": [512, 512, 512],
        "batch": 2048,
        "gamma": 0.95,
        "learning_rate": 1e-3,
        "tau": 0.05,
        "hindsight": 4,
        "envs": 1,
        "updates": 1,
        "warmup": 100,
        "temperature": 1.0,
        "entropy": -1.0,
        "final_rate": 1.0,
        "layer_norm": False,
        "threads": 2,
    },
}


def unseen_success(act: Callable[[Any], Any], episodes: int) -> float | None:
    """The same episodes for all."""
    return score(TaskVectorEnv(min(episodes, 250), task="push", threads=2), act, episodes, 2027).success_rate


def ours(seed: int, flags: argparse.Namespace) -> dict[str, Any]:
    from robopg.policy import Policy

    with TemporaryDirectory() as out:
        options = ["--task=push", f"--seed={seed}", f"--out={out}", *[f"--steps={flags.steps}"] * bool(flags.steps)]
        figures, seconds = _timed([sys.executable, "-m", "robopg", "train", "--json", *options])
        success = unseen_success(Policy(out), flags.episodes)
    return {"seconds": seconds, "steps": figures["steps"], "success_rate": success}


def theirs(settings: str, seed: int, seconds: float, flags: argparse.Namespace) -> dict[str, Any]:
    from benchmarks.training.race import trainers_python
    from robopg.learn.presets import with_preset

    run = with_preset({"task": "push", "seed": seed}).model_dump() | SETTINGS[settings] | flags.set
    python = trainers_python()
    job = {"run": run | {"episodes": flags.episodes}, "seconds": seconds, "started": time.monotonic()}
    return _timed([python, "-m", "benchmarks.training.hindsight_peer", json.dumps(job)])[0]


def _timed(command: list[Any]) -> tuple[dict[str, Any], float]:
    started = time.monotonic()
    done = subprocess.run(command, env=peer_environment(), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return json.loads(done.stdout.splitlines()[-1]), time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", choices=[OURS, *SETTINGS], default=[OURS, *SETTINGS])
    parser.add_argument("--seconds", type=float, help="for the peer; by default, as long as ours took with that seed")
    parser.add_argument("--set", type=json.loads, default={}, metavar="JSON", help='for the peer, as {"updates": 8}')
    parser.add_argument("--steps", type=int, help="for ours, in place of its default")
    parser.add_argument("--episodes", type=int, default=500, help="to score each on")
    flags = parser.parse_args()
    if OURS not in flags.only and not flags.seconds:
        parser.error(f"without {OURS}, give --seconds.")
    rates, seconds = defaultdict(list), flags.seconds
    for seed in flags.seeds:
        for name in (name for name in (OURS, *SETTINGS) if name in flags.only):
            figures = ours(seed, flags) if name == OURS else theirs(name, seed, seconds, flags)
            if name == OURS:
                seconds = flags.seconds or figures["seconds"]
            rates[name].append(figures["success_rate"])
            print(json.dumps({"run": name, "seed": seed, **figures}), flush=True)
    medians = {name: median(values) for name, values in rates.items()}
    better = max(medians.keys() - {OURS}, key=medians.get, default=None)
    print(json.dumps({"median_success_rate": medians, "better_settings": better}))


if __name__ == "__main__":
    main()
