"""A training run from its settings to its policy file."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch
from gymnasium.spaces import Box
from tensorboard.summary import Writer

from robopg import __version__
from robopg.arm import load_arm
from robopg.control.reach import Reach
from robopg.errors import InputError, RobopgError
from robopg.interrupts import Interrupts
from robopg.learn import checkpoint
from robopg.learn.checkpoint import Header
from robopg.learn.exporting import export
from robopg.learn.loop import OffPolicyLoop
from robopg.learn.progress import Progress, Validation
from robopg.learn.run import Run, given_settings, with_preset
from robopg.learn.tuning import tuned_torch
from robopg.policy import Contract, Origin
from robopg.policy.runtime import FILE_NAME
from robopg.settings import merged
from robopg.simulate.environments import Environments, gymnasium_environments, plain_id
from robopg.simulate.reach import ReachVectorEnv, reach_control

_SAVE_EVERY = 60.0
_REPORT_EVERY = 0.25
_FREE_ON_RESUME = {"steps", "device", "precision"}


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
        header, saved = checkpoint.load(out, "latest", "best", "buffer")
        header = header.model_copy(update={"run": _resumed(header, given)})
    else:
        header, saved = _new_header(with_preset(given), given.get("env")), []
    run = header.run
    if run.device == "cuda" and not torch.cuda.is_available():
        raise InputError(f"device is cuda, but torch {torch.__version__} finds no CUDA GPU.")

    with _claimed(out), ExitStack() as stack:
        if not resume and any((out / name).exists() for name in (checkpoint.FILE_NAME, FILE_NAME)):
            raise InputError(f"{out} already holds a run. Choose another folder, or go on with --resume.")
        cores = stack.enter_context(tuned_torch(run))
        envs, validation_envs = (
            stack.enter_context(closing(_environments(header, given.get("env"), count, threads)))
            for count, threads in ((run.envs, 1), (run.validation_episodes, min(cores, 8)))
        )
        loop = stack.enter_context(closing(OffPolicyLoop(header, saved, envs, validation_envs, started, cores)))
        del saved
        _run(loop, out, report)
        exported, progress = export(out), loop.progress()
    return Training(
        exported.policy, progress.steps, progress.seconds, exported.max_error, progress.curve, progress.best
    )


def _run(loop: OffPolicyLoop, out: Path, report: Callable[[Progress], None] | None) -> None:
    try:
        board = Writer(str(out / "tensorboard"))
    except OSError as error:
        raise InputError(f"Cannot write in {out}: {error.strerror}.") from error
    logged = len(loop.progress().curve)

    def publish() -> None:
        nonlocal logged
        progress = loop.progress()
        for name, loss in loop.losses.items():
            board.add_scalar(name, loss, progress.steps)
        for validation in progress.curve[logged:]:
            for name, value in validation.model_dump(exclude={"steps"}, exclude_none=True).items():
                board.add_scalar(f"validation/{name}", value, validation.steps)
        logged = len(progress.curve)
        if report:
            report(progress)

    published = saved = time.monotonic()
    with closing(board), Interrupts() as interrupts:
        for _ in loop.rounds():
            if interrupts.received:
                break
            if (now := time.monotonic()) - published > _REPORT_EVERY:
                published = now
                publish()
            if now - saved > _SAVE_EVERY:
                checkpoint.save(out, *loop.snapshot())
                saved = time.monotonic()
        checkpoint.save(out, *loop.snapshot())
        publish()
    if interrupts.received:
        raise RobopgError(f"Stopped by {interrupts.received} at step {loop.progress().steps}. Go on with --resume.")


def _new_header(run: Run, env: str | None) -> Header:
    """Of `env`, only the plain id is kept."""
    origin = Origin(robopg=__version__, algorithm=run.algo, seed=run.seed, steps=0, env=env and plain_id(env))
    control = None if env else reach_control(load_arm(run.arm))
    with closing(ReachVectorEnv(1, control.arm) if control else gymnasium_environments(str(env), 1)) as envs:
        observations, actions = cast(Box, envs.single_observation_space), cast(Box, envs.single_action_space)
    contract = Contract(
        observation_size=observations.shape[0],
        action_size=actions.shape[0],
        control=control,
        task=control and Reach.on(control.arm),
        origin=origin,
    )
    return Header(
        run=run.model_copy(update={"env": origin.env}),
        contract=contract,
        action_low=actions.low.tolist(),
        action_high=actions.high.tolist(),
        progress=Progress(total_steps=run.steps),
    )


def _resumed(header: Header, given: Mapping[str, Any]) -> Run:
    run, control = header.run, header.contract.control
    if "arm" in given and (control is None or load_arm(given["arm"]) != control.arm):
        raise InputError(f"{given['arm']} is not the arm that this run began with, which its checkpoint keeps.")
    resumed = Run.parse(merged(run.model_dump(), given), "train")
    resumed = resumed.model_copy(update={"env": resumed.env and plain_id(resumed.env), "arm": run.arm})
    for name, value in resumed:
        if name not in _FREE_ON_RESUME and value != getattr(run, name):
            raise InputError(f"This run has {name} = {getattr(run, name)}, and cannot go on with {value}.")
    if resumed.steps < header.progress.steps:
        raise InputError(f"steps is the total, and this run has done {header.progress.steps} already.")
    return resumed


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            folder = os.open(out, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"Another training is using {out}. Choose another folder.") from error
        except OSError as error:
            raise InputError(f"Cannot write in {out}: {error.strerror}.") from error
        yield


def _environments(header: Header, env: str | None, count: int, threads: int) -> Environments:
    """`env` is the id as the user gave it now, which may name a module to import."""
    contract = header.contract
    if contract.control is None:
        return gymnasium_environments(env or plain_id(header.run.env or ""), count)
    randomisation = header.run.randomisation
    return ReachVectorEnv(count, contract.control.arm, policy=contract, randomisation=randomisation, threads=threads)
