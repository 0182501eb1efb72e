"""sweep."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from robopg.cli.output import Json, say, show
from robopg.errors import RobopgError

Insecure = Annotated[bool, Option("--insecure", help="Use a cluster off loopback with no TLS.")]


def sweep(
    out: Annotated[Path, Option(metavar="DIR", help="For every run, and the best policy.onnx.")],
    file: Annotated[Path | None, Argument(metavar="[SWEEP.toml]", help="A run's settings, and what to search.")] = None,
    seeds: Annotated[int | None, Option(help="How many seeds each trial is trained with; 3 by default.")] = None,
    trials: Annotated[int | None, Option(help="How many settings Optuna is to try.")] = None,
    workers: Annotated[int | None, Option(help="Runs at a time on this computer; by default one a core.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDR", help="A Dask scheduler, as tls://HOST:PORT.")] = None,
    insecure: Insecure = False,
    as_json: Json = False,
) -> None:
    """Train many seeds or settings, here or on a cluster. Run again, it goes on where it stopped."""
    from robopg.workflows import sweep
    from robopg.workflows.sweeping.results import figures

    flags: dict[str, Any] = {name: value for name, value in [("seeds", seeds), ("trials", trials)] if value is not None}
    try:
        result = sweep(file, out=out, cluster=cluster, workers=workers, insecure=insecure, report=say, **flags)
    except KeyboardInterrupt as error:
        raise RobopgError("Stopped. The runs that finished are kept, and the same command goes on.") from error
    summary = {
        "trial": [str(trial) for trial in reversed(result.trials)],
        "best": f"trial {result.trial}, seed {result.seed}",
        "on other episodes": figures(result.mean_return, result.success_rate),
        "policy": result.policy,
    }
    show(asdict(result) if as_json else summary, as_json)
