"""The whole path, from an arm file to a report."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robopg.arm import load_arm
from robopg.bus import protocol_of
from robopg.drive import Driver
from robopg.offline import replay
from robopg.workflows.trial import UNLIKE_THE_MODEL, trial

if TYPE_CHECKING:
    from robopg.learn import Progress


@dataclass(frozen=True)
class Demo:
    success_rate: float
    limit_violations: int
    """Both are the emulator's judgement."""
    violations: list[str]
    fault: str | None
    missed_ticks: int
    max_action_error: float | None
    """Of the replay. None if a fault came before the first episode."""
    seconds: float
    policy: Path
    log: Path
    report: Path


def demo(
    out: str | Path | None = None,
    *,
    arm: str = "openarm",
    episodes: int = 10,
    steps: int | None = None,
    seed: int = 0,
    training: Callable[["Progress"], None] | None = None,
    stage: Callable[[str], None] = lambda _: None,
    driving: Callable[[Driver], None] = lambda _: None,
) -> Demo:
    """Leaves `policy.onnx`, `logs/` and `report.html` in `out`. The three callbacks are for showing progress."""
    from robopg.learn import train  # not at the top: a trial needs neither torch nor matplotlib
    from robopg.report import write_report

    started, out = time.monotonic(), Path(out or time.strftime("runs/demo-%Y%m%d-%H%M%S"))
    protocol_of(load_arm(arm))  # an arm with no bus should not be trained first
    length: dict[str, Any] = {} if steps is None else {"steps": steps}
    trained = train(out=out, arm=arm, seed=seed, report=training, **length)

    stage(f"Driving {episodes} episodes on an emulated arm, through gRPC and a serial port.")
    summary, log, reached, verdict, _ = trial(
        trained.policy, arm, out / "logs", episodes=episodes, seed=seed, driving=driving
    )

    stage("Replaying the log, and writing the report.")
    replay_error = replay(log.path, trained.policy).max_action_error if summary.episodes else None
    unlike = UNLIKE_THE_MODEL
    figures = {
        "Goals reached": f"{sum(reached)} of {episodes}",
        "Limits broken": "; ".join(verdict.violations) or "none",
        "Training": f"{trained.steps:,} steps in {trained.seconds:.0f} s",
        "Export error": f"{trained.max_error:.1g}",
        "Replay error": "no episode" if replay_error is None else f"{replay_error:.1g}",
        "Emulated arm": f"mass ×{unlike.mass}, friction ×{unlike.friction}, gains ×{unlike.gains}, "
        f"+{1000 * unlike.delay:.0f} ms",
        **({"Fault": summary.fault} if summary.fault else {}),
    }
    curve = [validation.model_dump() for validation in trained.curve]
    write_report(out / "report.html", log=log, curve=curve, summary=figures, reached=reached)
    return Demo(
        success_rate=sum(reached) / episodes,
        limit_violations=len(verdict.violations),
        violations=verdict.violations,
        fault=summary.fault,
        missed_ticks=summary.missed_ticks,
        max_action_error=replay_error,
        seconds=time.monotonic() - started,
        policy=trained.policy,
        log=log.path,
        report=out / "report.html",
    )
