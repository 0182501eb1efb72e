"""train, export and compare."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from robopg.cli.output import Json, say, show

if TYPE_CHECKING:
    from robopg.learn import Progress


def train(
    out: Annotated[Path, Option(metavar="DIR", help="For policy.onnx, the checkpoint and TensorBoard's logs.")],
    file: Annotated[Path | None, Argument(metavar="[RUN.toml]", help="Settings. Flags win over them.")] = None,
    arm: Annotated[str | None, Option(help="openarm (the default), fr3, or an arm file.")] = None,
    task: Annotated[
        str | None, Option(help="reach (the default), reach-anywhere, pose, track, push, pick, or FILE.py:CLASS.")
    ] = None,
    env: Annotated[str | None, Option(metavar="ID", help="A Gymnasium task, instead of an arm.")] = None,
    algo: Annotated[str | None, Option(help="sac (the default), td3, ddpg, ppo, a2c, a3c, qac, reinforce.")] = None,
    preset: Annotated[str | None, Option(help="By default the task's own. Also general and paper.")] = None,
    seed: Annotated[int | None, Option(help="The same seed repeats a run.")] = None,
    steps: Annotated[int | None, Option(help="Environment steps in all.")] = None,
    device: Annotated[str | None, Option(help="cpu (the default) or cuda.")] = None,
    others: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any other setting, as in TOML. May be repeated.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint in DIR.")] = False,
    as_json: Json = False,
) -> None:
    """Train a policy, and write it to DIR/policy.onnx."""
    from robopg.learn import train
    from robopg.learn.run import Run
    from robopg.settings import merged

    flags = dict(arm=arm, task=task, env=env, algo=algo, preset=preset, seed=seed, steps=steps, device=device)  # noqa: C408
    settings: dict[str, Any] = {}
    for text in others or ():
        settings = merged(settings, _setting(text))
    Run.parse(settings, "--set")  # or a name such as `out` would be taken for an argument of the function
    settings |= {name: value for name, value in flags.items() if value is not None}
    with training_bar() as report:
        result = train(file, out=out, resume=resume, report=report, **settings)
    best = result.best.model_dump(include={"mean_return", "success_rate"}) if result.best else {}
    figures = {"steps": result.steps, "seconds": result.seconds, **best, "max_error": result.max_error}
    show({"policy": result.policy, **figures}, as_json)


def export(
    run: Annotated[Path, Argument(metavar="DIR", help="A training run's folder.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default DIR/policy.onnx.")] = None,
    stochastic: Annotated[bool, Option("--stochastic", help="Draw actions, rather than give the likeliest.")] = False,
    as_json: Json = False,
) -> None:
    """Write a run's best actor as an ONNX file, checked against torch."""
    from robopg.learn import export

    show(asdict(export(run, out, stochastic=stochastic)), as_json)


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs' folders, or folders of them.")],
    out: Annotated[Path, Option(metavar="FILE", help="The plot: .png, .svg or .pdf.")] = Path("compare.png"),
    as_json: Json = False,
) -> None:
    """Plot learning curves by steps and by wall time, with intervals over seeds."""
    from robopg.workflows import compare

    result = compare(runs, out)
    lines = [
        f"{group.task}, {group.label}: return {group.mean_return:.1f}"
        + ("" if group.margin is None else f" ± {group.margin:.1f} over {len(group.runs)} seeds")
        + ("" if group.success_rate is None else f", success {group.success_rate:.0%}")
        + f", after {group.steps:,.0f} steps and {group.seconds:,.0f} s"
        for group in result.groups
    ]
    show(asdict(result) if as_json else {"group": lines, "plot": result.plot}, as_json)


def _setting(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:  # a word, whose quotes the shell has taken
        name, _, value = text.partition("=")
        return {name.strip(): value.strip()}


@contextmanager
def training_bar() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal; elsewhere, a line for each validation."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = "Training", bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn(), "{task.description}"
    bar = bars.Progress(*columns, console=console, auto_refresh=False)
    task, said = bar.add_task(""), ""

    def report(progress: "Progress") -> None:
        nonlocal said
        text = ""
        for last in progress.curve[-1:]:
            success = "" if last.success_rate is None else f", success {last.success_rate:.0%}"
            text = f"step {last.steps:,}: return {last.mean_return:.1f}{success}"
        if console.is_terminal:
            if not bar.live.is_started:
                stack.enter_context(bar)
            bar.update(task, completed=progress.steps, total=progress.total_steps, description=text, refresh=True)
        elif text != said:
            say(f"Training, {text}")
        said = text

    with ExitStack() as stack:
        yield report
