"""Long work that can say how far it is."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from robopg.cli.output import say
from robopg.meter import Meter

_PATIENCE = 3.0


@contextmanager
def progress_bar(job: str) -> Iterator[Meter]:
    """Off a terminal, it writes a line at each tenth, but none within 3 s of the start or of the line before."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn

        columns = SpinnerColumn(), *Progress.get_default_columns()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(job, total=1)
            yield lambda share: bar.update(task, completed=share)
        return
    said, tenths = time.monotonic(), 0

    def update(share: float) -> None:
        nonlocal said, tenths
        if int(10 * share) > tenths and time.monotonic() - said > _PATIENCE:
            said, tenths = time.monotonic(), int(10 * share)
            say(f"{job}, {share:.0%}")

    yield update
