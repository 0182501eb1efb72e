"""Each task with its default settings: in simulation, and through server, serial port and emulator.

Exits 1 if any misses its target. Training is timed, and drives run in real time, so run it on an idle machine.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.outside_arms import robopg
from benchmarks.reach import say
from robopg.emulate.camera import camera_from_text
from robopg.policy import Policy
from robopg.simulate import evaluate
from robopg.workflows.trial import trial

TARGETS = {"reach-anywhere": (0.95, 5), "pose": (0.95, 5), "track": (0, 5), "push": (0.9, 20), "pick": (0.9, 40)}
"""Success, and minutes. That of track is its error."""
TRACKING_ERROR, EMULATED_GAP = 0.01, 0.05
POOR_CAMERA, WITH_IT = "rate=15,delay=0.1,bias=0.005,noise=0.001,hidden=0.5", 0.8
UNSEEN = {"episodes": 500, "seed": 2027}


def simulated(task: str, seed: int, run: Path) -> bool:
    started = time.monotonic()
    robopg("train", "--task", task, "--seed", seed, "--out", run)
    seconds, score = time.monotonic() - started, evaluate(run, **UNSEEN)
    figures = {"seconds": round(seconds, 1), "success_rate": score.success_rate, "rms_error": score.rms_error}
    met = score.success_rate >= TARGETS[task][0] and seconds <= 60 * TARGETS[task][1]
    if task == "push":
        ranges = Policy(run).contract.control.arm.randomisation
        poor = ranges.model_copy(update={"camera": camera_from_text(POOR_CAMERA)})
        figures["with_a_poor_camera"] = evaluate(run, randomisation=poor, **UNSEEN).success_rate
        met &= figures["with_a_poor_camera"] >= WITH_IT
    say(run=run.name, **figures)
    return met and (task != "track" or score.rms_error < TRACKING_ERROR)


def emulated(run: Path, episodes: int, camera: str = "") -> bool:
    policy, logs = run / "policy.onnx", Path(mkdtemp(prefix="logs-", dir=run))
    done = trial(policy, Policy(run).contract.control.arm.name, logs, episodes=episodes, seed=2027, camera=camera)
    success, faults = sum(done.reached) / episodes, [it.text for it in done.log.events if it.state == "fault"]
    timing = {"missed_ticks": done.summary.missed_ticks, "late_replies": done.summary.late_replies}
    problems = {"violations": done.verdict.violations, "faults": faults, "parked": done.summary.parked}
    say(run=run.name, camera=camera, emulated_success_rate=success, rms_error=done.rms_error, **problems, **timing)
    needed = WITH_IT if camera else evaluate(run, **UNSEEN).success_rate - EMULATED_GAP
    return success >= needed and not done.verdict.violations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--episodes", type=int, default=40, help="on the emulator, for the first seed; 0 for none")
    parser.add_argument("--out", type=Path, help="keep the runs here, and use those that are there already")
    flags, met = parser.parse_args(), True
    out = flags.out or Path(mkdtemp(prefix="robopg-tasks-"))
    for task in flags.only:
        runs = [out / f"{task}-{seed}" for seed in flags.seeds]
        for seed, run in zip(flags.seeds, runs, strict=True):
            met &= (run / "policy.onnx").exists() or simulated(task, seed, run)
        for camera in ("", POOR_CAMERA)[: bool(flags.episodes) * (1 + (task == "push"))]:
            met &= emulated(runs[0], flags.episodes, camera)
    sys.exit(not met)


if __name__ == "__main__":
    main()
