"""inspect and convert."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from robopg.cli.log_options import Logs, reads_logs
from robopg.cli.output import Json, say, show
from robopg.cli.pages import Report, report_writer
from robopg.cli.progress import progress_bar

if TYPE_CHECKING:
    from robopg.logs import LogMapping
    from robopg.offline import Inspection

_SHOWN = ("format", "rows", "episodes", "duration_s", "rate_hz", "stated_rate_hz", "lag_s")


@reads_logs
def inspect(
    logs: Logs,
    mapping: "LogMapping",
    arm: Annotated[str | None, Option("--arm", metavar="ARM", help="Check the log against its limits.")] = None,
    draft: Annotated[Path | None, Option(metavar="FILE", help="Write a mapping file to start from.")] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Say what a log holds, and what is wrong with it."""
    from robopg.offline import inspect

    write = report_writer(report)
    with progress_bar("Inspecting") as progress:
        result = inspect(logs, mapping, arm, draft_to=draft, progress=progress)
    if as_json:
        show(result.model_dump(), as_json)
    else:
        _tell(result)
    write(result)
    if not draft and not all(log.si for log in result.logs):
        say("Give the units with --unit, or in a mapping: --draft FILE writes one to start from.")


def _tell(result: "Inspection") -> None:
    from robopg.logs.opening import LEFT_OUT
    from robopg.logs.sheet import listed

    for number, log in enumerate(result.logs):
        print(end="\n" * (number > 0))
        lags = [f"{name} {1000 * joint.lag_s:.0f}" for name, joint in log.by_joint.items() if joint.lag_s is not None]
        lines = {
            "log": log.path,
            **{name: getattr(log, name) for name in _SHOWN},
            "lag by joint, ms": ", ".join(lags) or None,
        }
        lines |= {"joints": ", ".join(log.joints), "signals": ", ".join(log.signals), "not used": listed(log.unused)}
        notes = [note for note in log.notes if not note.startswith(LEFT_OUT)]
        show(lines | {"note": notes, "finding": [finding.text for finding in log.findings]}, as_json=False)
    if left := [note.removeprefix(LEFT_OUT) for log in result.logs for note in log.notes if note.startswith(LEFT_OUT)]:
        print()
        show({"left out": left}, as_json=False)


@reads_logs
def convert(
    logs: Logs,
    mapping: "LogMapping",
    out: Annotated[Path, Option(metavar="FILE", help="A new .mcap, .parquet or .csv file.")],
    as_json: Json = False,
) -> None:
    """Write a log of any format as robopg's MCAP, Parquet or CSV. That also repairs one that a crash cut short."""
    from robopg.offline import convert

    with progress_bar("Converting") as progress:
        result = convert(logs, out, mapping, progress=progress)
    show(result.model_dump(), as_json)
