"""What every benchmark shares: its flags, interleaved runs, and the table or JSON that it prints."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from statistics import median
from typing import Any, NamedTuple, TypeVar

from rich import box
from rich.console import Console
from rich.table import Table

from robopg.errors import RobopgError

Entrant = TypeVar("Entrant")


class Row(NamedTuple):
    """One figure, ours beside a peer's, with a value for each run."""

    ours: Sequence[float]
    peer: Sequence[float]
    peer_name: str
    unit: str
    target: float | None
    """The ratio to reach. None: the row is for reference."""
    lower_is_better: bool = True

    @property
    def ratio(self) -> float:
        """Of the medians. Above 1, ours is the better."""
        return self.ratio_of(median(self.ours), median(self.peer))

    def ratio_of(self, ours: float, peer: float) -> float:
        return peer / ours if self.lower_is_better else ours / peer


def interleaved(entrants: Sequence[Entrant], runs: int) -> Iterator[Entrant]:
    """Each entrant once a run, starting with another each time, so that drift on the machine falls on all alike."""
    for run in range(runs):
        print(f"Run {run + 1} of {runs}", file=sys.stderr)
        first = run % len(entrants)
        yield from (*entrants[first:], *entrants[:first])


Measure = Callable[[bool], Mapping[str, Row]]
"""It is told whether to be quick."""


def main(measure: Measure, description: str | None) -> None:
    main_of_parts({"all": measure}, description)


def main_of_parts(parts: Mapping[str, Measure], description: str | None) -> None:
    """Run a benchmark as a command."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a short run that shows it works; its figures are rough")
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the table")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="run these parts alone")
    flags = parser.parse_args()
    try:
        rows = {name: row for part in flags.only for name, row in parts[part](flags.quick).items()}
    except RobopgError as error:
        sys.exit(str(error))
    if flags.json:
        print(json.dumps(as_json(rows), indent=2))
    else:
        Console(markup=False, width=150).print(as_table(rows))


def as_json(rows: Mapping[str, Row]) -> dict[str, Any]:
    return {name: _summary(row) for name, row in rows.items()}


def _summary(row: Row) -> dict[str, Any]:
    return {
        "ours": median(row.ours),
        "peer": median(row.peer),
        "ratio": row.ratio,
        "target": row.target,
        "unit": row.unit,
        "peer_name": row.peer_name,
        "ours_runs": list(row.ours),
        "peer_runs": list(row.peer),
        "ratio_runs": [row.ratio_of(ours, peer) for ours, peer in zip(row.ours, cycle(row.peer)) if ours and peer],
    }


def as_table(rows: Mapping[str, Row]) -> Table:
    table = Table("", "unit", "ours", "peer", "which", "ratio", "target", box=box.MARKDOWN)
    table.caption = "The median over runs, with the lowest and the highest run. A higher ratio is better."
    for name, row in rows.items():
        target = "" if row.target is None else f"{row.target:g}, {'met' if row.ratio >= row.target else 'missed'}"
        table.add_row(name, row.unit, _spread(row.ours), _spread(row.peer), row.peer_name, f"{row.ratio:.2f}", target)
    return table


def _spread(values: Sequence[float]) -> str:
    figure = "{:,.0f}" if median(values) >= 100 else "{:,.2f}"
    return f"{figure} ({figure} to {figure})".format(median(values), min(values), max(values))
