"""eval."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from robopg.cli.output import Json, Seed, show
from robopg.cli.progress import progress_bar
from robopg.errors import InputError

if TYPE_CHECKING:
    from robopg.simulate.stress import Curve


def evaluate(
    policy: Annotated[Path, Argument(metavar="POLICY", help="A policy file, or a training run's folder.")],
    plot: Annotated[
        Path | None, Argument(metavar="[PLOT]", help="For --stress: .png, .svg or .pdf. By default stress.png.")
    ] = None,
    episodes: Annotated[int, Option(help="With --stress, for each value.")] = 100,
    seed: Seed = 0,
    arm: Annotated[str | None, Option(help="Simulate this arm instead of the one in the policy.")] = None,
    env: Annotated[str | None, Option(metavar="ID", help="The Gymnasium task, if it needs MODULE:ID.")] = None,
    task: Annotated[str | None, Option(metavar="FILE.py:CLASS", help="The task, if it is your own.")] = None,
    stress: Annotated[bool, Option("--stress", help="Plot where the policy breaks, past its training ranges.")] = False,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Film the first episodes: .mp4, .gif, .webp, or .png for a strip.")
    ] = None,
    view: Annotated[bool, Option("--view", help="Play the first episodes in MuJoCo's viewer.")] = False,
    shown: Annotated[int | None, Option(metavar="N", help="How many to film or play: 3, or 1 in a strip.")] = None,
    as_json: Json = False,
) -> None:
    """Score a policy file in simulation."""
    if (modes := stress + bool(video) + view) > 1:
        raise InputError("Give one of --stress, --video and --view at a time.")
    if modes and env:
        raise InputError("--stress, --video and --view are for an arm's task, and so take no --env.")
    if plot and not stress:
        raise InputError(f"eval takes one policy. If {plot} is to be a plot, add --stress.")
    if shown is not None and not (video or view):
        raise InputError("--shown is for --video and --view.")
    settings: dict[str, Any] = {"episodes": episodes, "seed": seed, "arm": arm, "task": task}
    if stress:
        if plot and policy.suffix.lower() in (".png", ".svg", ".pdf"):  # --stress PLOT POLICY
            policy, plot = plot, policy
        _stress(policy, plot or Path("stress.png"), settings, as_json)
    elif video:
        from robopg.workflows import film

        with progress_bar("Filming") as meter:
            score = film(policy, video, shown=shown, meter=meter, **settings)
        show(asdict(score) | {"video": video}, as_json)
    elif view:
        from robopg.simulate.viewer import view as play

        show(asdict(play(policy, shown=shown, **settings)), as_json)
    else:
        from robopg.simulate import evaluate

        show(asdict(evaluate(policy, env=env, **settings)), as_json)


def _stress(policy: Path, plot: Path, settings: dict[str, Any], as_json: bool) -> None:
    from robopg.workflows import stress

    with progress_bar("Stressing") as meter:
        result = stress(policy, plot, meter=meter, **settings)
    lines = {name: _in_words(curve) for name, curve in result.curves.items()}
    show({**asdict(result.usual), **(asdict(result) if as_json else lines), "plot": plot}, as_json)


def _in_words(curve: "Curve") -> str:
    sides = {"under": curve.breaks_below, "over": curve.breaks_above}
    breaks = " and ".join(f"{side} {value:.2g}" for side, value in sides.items() if value is not None)
    found = f"breaks {breaks}" if breaks else f"holds from {curve.values[0]:g} to {curve.values[-1]:g}"
    return f"{found} {curve.unit} (trained on {curve.trained[0]:g} to {curve.trained[1]:g})"
