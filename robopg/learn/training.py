"""A training run from its settings to its policy file."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tensorboard.summary import Writer

from robopg.errors import InputError, RobopgError
from robopg.files import claimed
from robopg.interrupts import Interrupts
from robopg.learn import checkpoint
from robopg.learn.divergence import Diverged
from robopg.learn.exporting import export
from robopg.learn.header import Header
from robopg.learn.loop import SAVED, Loop
from robopg.learn.presets import given_settings, resumed, with_preset
from robopg.learn.progress import Progress, Validation
from robopg.learn.saving import Saver
from robopg.learn.tuning import tuned_torch
from robopg.policy.runtime import FILE_NAME

_REPORT_EVERY = 0.25


@dataclass(frozen=True)
class Training:
    policy: Path
    steps: int
    seconds: float
    max_error: float
    """Of the export."""
    curve: tuple[Validation, ...]
    best: Validation | None
    """The one that was exported."""


def train(
    file: str | Path | None = None,
    *,
    out: str | Path,
    resume: bool = False,
    report: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> Training:
    """Train, and write `out/policy.onnx`, a checkpoint and TensorBoard logs.

    `settings` are the fields of `Run`; they win over the TOML `file`, which wins over the preset. `report` is called
    a few times a second. Ctrl-C saves the checkpoint, and `resume` goes on from it.
    """
    started, out, given = time.monotonic(), Path(out), given_settings(file, settings)
    import onnxruntime  # noqa: F401 (the export needs it: find out now, not after training)

    if resume:
        header, saved = checkpoint.load(out, *SAVED)
        header = header.model_copy(update={"run": resumed(header, given)})
    else:
        header, saved = Header.new(with_preset(given), given.get("task")), []
    run = header.run
    if run.device == "cuda" and not torch.cuda.is_available():
        raise InputError(f"device is cuda, but torch {torch.__version__} finds no CUDA GPU.")

    with claimed(out, "training"), ExitStack() as stack:
        if not resume and any((out / name).exists() for name in (checkpoint.FILE_NAME, FILE_NAME)):
            raise InputError(f"{out} already holds a run. Choose another folder, or go on with --resume.")
        cores = stack.enter_context(tuned_torch(run))
        loop = Loop(header, saved, given.get("env") or given.get("task"), started, cores, stack)
        del saved
        _run(loop, Saver(loop, out, run.save_every, resume), out, report)
        exported, progress = export(out), loop.progress()
    return Training(
        exported.policy, progress.steps, progress.seconds, exported.max_error, progress.curve, progress.best
    )


def _run(loop: Loop, saver: Saver, out: Path, report: Callable[[Progress], None] | None) -> None:
    try:
        board = Writer(str(out / "tensorboard"))
    except OSError as error:
        raise InputError(f"Cannot write in {out}: {error.strerror}.") from error
    logged = len(loop.curve)

    def publish() -> None:
        nonlocal logged
        progress = loop.progress()
        for name, loss in loop.trainer.losses.items():
            board.add_scalar(name, loss, progress.steps)
        for validation in progress.curve[logged:]:
            for name, value in validation.model_dump(exclude={"steps"}, exclude_none=True).items():
                board.add_scalar(f"validation/{name}", value, validation.steps)
        logged = len(progress.curve)
        if report:
            report(progress)

    published = time.monotonic()
    with closing(board), Interrupts() as interrupts:
        try:
            for _ in loop.rounds():
                if interrupts.received:
                    break
                if (now := time.monotonic()) - published > _REPORT_EVERY:
                    published = now
                    publish()
                saver.save_if_due()
            saver.save()
        except Diverged as error:
            step = loop.roll_back()
            saver.save()
            raise RobopgError(f"{error} {_what_is_left(step, out)}") from error
        except InputError:
            raise
        except RobopgError as error:
            raise RobopgError(f"{error} {_what_is_left(saver.step, out)}") from error
        publish()
    if interrupts.received:
        raise RobopgError(f"Stopped by {interrupts.received} at step {loop.progress().steps}. Go on with --resume.")


def _what_is_left(step: int | None, out: Path) -> str:
    if step is None:
        return "No checkpoint had been written yet."
    return (
        f"The last good checkpoint, with the weights of step {step:,}, is {out / checkpoint.FILE_NAME}: "
        "--resume goes on from it, and robopg export writes its best policy."
    )
