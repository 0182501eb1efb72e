"""Long work that can say how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robopg.cli.output import say


@contextmanager
def progress_bar(job: str) -> Iterator[Callable[[float], None]]:
    """Gives a function of the share that is done. Off a terminal, it writes a line at each quarter."""
    from rich.console import Console
    from rich.progress import Progress

    console, quarters = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(job, total=1)

        def update(share: float) -> None:
            nonlocal quarters
            bar.update(task, completed=share)
            if not console.is_terminal and int(4 * share) > quarters:
                quarters = int(4 * share)
                say(f"{job}, {share:.0%}")

        yield update
