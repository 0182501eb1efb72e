"""Default training on both arms, both algorithms and three seeds, and one policy through server, port and emulator."""

import json
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from robopg.drive import drive
from robopg.emulate import Lockstep, judge, reached
from robopg.logs import read_log
from robopg.offline import replay
from robopg.simulate import evaluate
from robopg.workflows.trial import UNLIKE_THE_MODEL, trial


def say(**figures: object) -> None:
    print(json.dumps(figures), flush=True)


def lossy(policy: Path, logs: Path, episodes: int = 200) -> None:
    world = Lockstep("openarm", UNLIKE_THE_MODEL)
    world.inject("lost,size=0.01")
    summary = drive("openarm", world.port, policy=policy, episodes=episodes, clock=world.clock, log=logs)
    assert summary.log
    record, log = world.record(), read_log(summary.log)
    _, task = log.contract.arm_section()
    count = sum(reached(record, task, episode.goal, episode.end) for episode in log.episodes)
    say(run="1% of frames lost", episodes=episodes, reached=count, violations=judge(record, world.arm).violations)


def main() -> None:
    with TemporaryDirectory() as scratch:
        for arm, algo, seed in product(("openarm", "fr3"), ("sac", "td3"), range(3)):
            out, started = Path(scratch, f"{arm}-{algo}-{seed}"), time.monotonic()
            flags = [f"--arm={arm}", f"--algo={algo}", f"--seed={seed}", f"--out={out}", "--json"]
            done = subprocess.run([sys.executable, "-m", "robopg", "train", *flags], capture_output=True, check=True)
            seconds, error = time.monotonic() - started, json.loads(done.stdout)["max_error"]
            success = evaluate(out, episodes=500, seed=2027).success_rate
            say(run=out.name, seconds=round(seconds, 1), success_rate=success, export_error=error)
        policy = Path(scratch, "openarm-sac-0/policy.onnx")
        summary, log, verdicts, verdict, _ = trial(policy, "openarm", Path(scratch, "logs"), episodes=40)
        figures = {"reached": sum(verdicts), "violations": verdict.violations, "fault": summary.fault}
        say(run="in real time", episodes=40, **figures, replay_error=replay(log.path, policy).max_action_error)
        lossy(policy, Path(scratch, "lossy"))


if __name__ == "__main__":
    main()
