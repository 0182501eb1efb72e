"""Time training beside Stable-Baselines3 and SBX: at the papers' settings on Pusher-v5, and to 95% success on reach.

Each run is a new process, timed from its start. A row's peer is the faster of the two.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from statistics import median
from typing import Any

from benchmarks.peers import ROOT, peer_environment, peer_python
from benchmarks.results import Row, interleaved, main
from robopg.arm import load_arm
from robopg.errors import RobopgError
from robopg.learn.run import with_preset

OURS = "robopg"
PEERS = {"stable_baselines3": "Stable-Baselines3", "sbx": "SBX"}
_REQUIREMENTS = "stable-baselines3 sbx-rl gymnasium mujoco imageio numba pydantic pyserial".split()  # noqa: SIM905
_PUSHER = {"env": "Pusher-v5", "preset": "paper", "warmup": 100, "validations": 1, "validation_episodes": 1}


def measure(quick: bool) -> dict[str, Row]:
    theirs = peer_python("trainers", "--constraint", str(ROOT / "constraints.txt"), "torch", *_REQUIREMENTS)
    runs, rows = 1 if quick else 5, {}

    def run(trainer: str, given: dict[str, Any], threads: int, **extra: Any) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as scratch:
            settings = with_preset(given).model_dump() | {"arm": load_arm("openarm").model_dump()}
            job = {"trainer": trainer, "run": settings, "given": [*given], "threads": threads, "scratch": scratch}
            python = sys.executable if trainer == OURS else theirs
            command = [python, "-m", "benchmarks.training.entrant", json.dumps(job | extra)]
            started = time.monotonic()
            done = subprocess.run(command, env=peer_environment(), capture_output=True, text=True)
        if done.returncode:
            raise RobopgError(f"{trainer} failed:\n{done.stderr[-2000:]}")
        return json.loads(done.stdout.splitlines()[-1]) | {"seconds": time.monotonic() - started}

    def race(given: dict[str, Any], trial_steps: int, **extra: Any) -> dict[str, list[dict[str, Any]]]:
        """torch's thread count is chosen by a short trial. JAX takes every core by itself."""
        counts = sorted({1, min(os.cpu_count() or 1, 4)})
        trial = given | {"steps": trial_steps, "validations": 1}
        threads = max(counts, key=lambda count: run("stable_baselines3", trial, count)["rate"])
        results: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for trainer in interleaved([OURS, *PEERS], runs):
            results[trainer].append(run(trainer, given | {"seed": len(results[trainer])}, threads, **extra))
        return results

    def row(results: dict[str, list[dict[str, Any]]], key: str, peer: str, target: float | None) -> Row:
        ours, other = ([result[key] for result in results[trainer]] for trainer in (OURS, peer))
        return Row(ours, other, PEERS[peer], "s" if key == "seconds" else "steps/s", target, key == "seconds")

    steps = 400 if quick else 2100
    for algo in ("sac", "td3"):
        results = race(_PUSHER | {"algo": algo, "steps": steps}, 400)
        best = max(PEERS, key=lambda peer: median(result["rate"] for result in results[peer]))
        for peer in PEERS:
            rows[f"{algo}, Pusher-v5, steady, {PEERS[peer]}"] = row(results, "rate", peer, 2 if peer == best else None)
        rows[f"{algo}, Pusher-v5, {steps:,} steps with start-up"] = row(results, "seconds", best, None)
    if not quick:
        results = race({}, 12_000, success=0.95)
        for peer in PEERS:
            ours, other = (sum(result["reached"] for result in results[trainer]) for trainer in (OURS, peer))
            name = (
                f"sac, OpenArm reach, to 95% or the last step ({ours} and {other} of {runs} got there), {PEERS[peer]}"
            )
            rows[name] = row(results, "seconds", peer, 3)
    return rows


if __name__ == "__main__":
    main(measure, __doc__)
