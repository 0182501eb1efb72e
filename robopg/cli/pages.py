"""The option `--report`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from robopg.errors import InputError

Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with plots.")]


def report_writer(path: Path | None) -> Callable[[Any], None]:
    """A wrong name, or a missing extra, is found out before the work. Print first: a full disk then loses no result."""
    if path is None:
        return lambda _: None
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name ends in .html.")
    from robopg.report import write_result

    return partial(write_result, path)
