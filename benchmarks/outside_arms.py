"""Reach on arms that we did not write, as `robopg arm new --yes` takes them. Exits 1 if any run misses its target.

The packages are only read, so they need none of their dependencies:

    pip install --no-deps --target MODELS dm_control robosuite pybullet
    python -m benchmarks.outside_arms MODELS
"""

import argparse
import json
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.reach import say
from robopg.drive import drive
from robopg.emulate import Lockstep, judge, reached
from robopg.logs import read_log
from robopg.simulate import evaluate
from robopg.workflows.trial import UNLIKE_THE_MODEL

MODELS = {
    "pusher": Path(str(files("gymnasium")), "envs/mujoco/assets/pusher_v5.xml"),
    "jaco": Path("dm_control/third_party/kinova/jaco_arm.xml"),
    "ur5e": Path("robosuite/models/assets/robots/ur5e/robot.xml"),
    "panda": Path("pybullet_data/franka_panda/panda.urdf"),
}
SUCCESS, SECONDS = 0.95, 180


def robopg(*arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "robopg", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr + done.stdout)
    return json.loads(done.stdout)


def through_the_emulator(arm: str, policy: Path, episodes: int) -> dict[str, Any]:
    """In lockstep, from rest and back, on an arm unlike its model. The emulator's own truth is judged."""
    world = Lockstep(arm, UNLIKE_THE_MODEL)
    summary = drive(arm, world.port, policy=policy, episodes=episodes, clock=world.clock, log=policy.parent / "logs")
    assert summary.log
    record, log = world.record(), read_log(summary.log)
    count = sum(reached(record, log.contract.arm_section()[1], episode.goal, episode.end) for episode in log.episodes)
    violations = judge(record, world.arm).violations
    return {"emulated_success_rate": count / episodes, "violations": violations, "fault": summary.fault}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, help="the folder that the packages are in")
    parser.add_argument("--only", nargs="+", choices=[*MODELS, "so101"], default=[*MODELS, "so101"])
    parser.add_argument("--seeds", type=int, default=3)
    flags, met = parser.parse_args(), True
    with TemporaryDirectory() as scratch:
        arms = {name: str(Path(scratch, f"{name}.toml")) if name in MODELS else name for name in flags.only}
        for name in arms.keys() & MODELS:
            robopg("arm", "new", flags.models / MODELS[name], "--yes", "--out", arms[name])
        for name, arm in arms.items():
            for seed in range(flags.seeds):
                out, started = Path(scratch, f"{name}-{seed}"), time.monotonic()
                robopg("train", "--arm", arm, "--seed", seed, "--out", out)
                seconds, success = time.monotonic() - started, evaluate(out, episodes=500, seed=2027).success_rate
                driven = {} if name in MODELS else through_the_emulator(arm, out / "policy.onnx", 100)
                say(run=out.name, seconds=round(seconds, 1), success_rate=success, **driven)
                met &= (
                    success >= SUCCESS and seconds <= SECONDS and not (driven.get("violations") or driven.get("fault"))
                )
    sys.exit(not met)


if __name__ == "__main__":
    main()
