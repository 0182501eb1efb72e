"""replay."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from robopg.cli.output import Json, show


def replay(
    log: Annotated[Path, Argument(metavar="LOG", help="A drive's log, or a folder of them.")],
    policy: Annotated[Path, Option(metavar="FILE")],
    as_json: Json = False,
) -> None:
    """Run a policy on logged states, and compare its actions with the logged ones."""
    from robopg.offline import replay

    show(replay(log, policy).model_dump(), as_json)
