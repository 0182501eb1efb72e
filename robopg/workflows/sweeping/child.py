"""The process that trains and scores one run of a sweep."""

import json
import os
import pickle
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from robopg.errors import InputError, RobopgError
from robopg.files import write_file
from robopg.learn import Progress
from robopg.workflows.sweeping.results import Outcome

RUN, OUTCOME, TASK, PERCENT = "run", "outcome.json", "task.pickle", "percent.txt"
KEPT = "policy.onnx", "checkpoint.safetensors", "tensorboard/events.*"
CHOOSING_SEED = 2**62
"""Of the episodes on which all policies are compared. No one gives it to `robopg eval` by chance."""


def main() -> None:
    scratch, settings, episodes = sys.argv[1:]
    threading.Thread(target=_end_with_parent, args=[scratch], daemon=True).start()

    def report(progress: Progress) -> None:
        Path(scratch, PERCENT).write_text(str(100 * progress.steps // progress.total_steps), "utf-8")

    try:
        task = {"task": pickle.loads(path.read_bytes())} if (path := Path(scratch, TASK)).exists() else {}
        outcome = trained(Path(scratch, RUN), json.loads(settings) | task, int(episodes), report)
    except (InputError, ModuleNotFoundError) as error:  # the sweep's own process found nothing wrong with the settings
        outcome = Outcome(status="refused", message=str(error))
    except RobopgError as error:
        cause = error.__cause__ if isinstance(error.__cause__, RobopgError) else error
        sys.exit(str(cause).removesuffix(" Go on with --resume."))  # its checkpoint is about to go
    write_file(Path(scratch, OUTCOME), outcome.model_dump_json().encode())


def trained(
    run: Path, settings: dict[str, Any], episodes: int, report: Callable[[Progress], None] | None = None
) -> Outcome:
    from robopg.learn import checkpoint, train
    from robopg.learn.divergence import Diverged
    from robopg.learn.loop import SAVED
    from robopg.simulate import evaluate

    try:
        policy = train(out=run, report=report, **settings).policy
    except RobopgError as error:
        if isinstance(error.__cause__, Diverged):
            return Outcome(status="diverged", message=str(error.__cause__))
        raise
    groups = [group for group in SAVED if group != "buffer"]  # that one is nearly all of the file
    header, arrays = checkpoint.load(run, *groups)
    checkpoint.save(run, header, dict(zip(groups, arrays, strict=True)))
    score = evaluate(policy, episodes=episodes, seed=CHOOSING_SEED, env=settings.get("env"), task=settings.get("task"))
    return Outcome(status="trained", mean_return=score.mean_return, success_rate=score.success_rate)


def _end_with_parent(scratch: str) -> None:
    """Standard input ends when the worker wants no more of this run, or is killed."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)
