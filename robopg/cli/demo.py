"""demo."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from robopg.cli.learning import training_bar
from robopg.cli.output import ArmName, Json, Seed, say, show

if TYPE_CHECKING:
    from robopg.drive import Driver


def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="By default a new folder under runs/.")] = None,
    arm: ArmName = "openarm",
    episodes: Annotated[int, Option(min=1, max=1000)] = 10,
    steps: Annotated[int | None, Option(help="Of training.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """The whole path, on an emulated arm: train, export, serve, drive, replay, report."""
    from robopg.cli.live import watching
    from robopg.workflows import demo

    with ExitStack() as shown:
        bar = shown.enter_context(training_bar())

        def stage(text: str) -> None:
            shown.close()
            say(text)

        def watch(driver: "Driver") -> None:
            shown.enter_context(watching(driver))

        result = demo(out, arm=arm, episodes=episodes, steps=steps, seed=seed, training=bar, stage=stage, driving=watch)
    show(asdict(result), as_json)
    raise Exit(bool(result.fault or result.limit_violations))
