"""Draw each row that has a target: `python -m benchmarks.plot OUT.png RESULTS.json...`, from a benchmark's --json."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

_MET, _MISSED = "#2a7ab0", "#d9822b"


def plot(rows: dict[str, Any], out: Path) -> None:
    rows = {name: row for name, row in rows.items() if row["target"] is not None}
    figure = Figure((9, 0.9 + 0.34 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows.values()):
        colour = _MET if row["ratio"] >= row["target"] else _MISSED
        axes.plot(row["ratio_runs"], [place] * len(row["ratio_runs"]), ".", color=colour, alpha=0.4)
        axes.plot(row["ratio"], place, "D", color=colour)
        axes.plot(row["target"], place, "|", color="black", markersize=16)
        axes.text(1.01, place, f"{row['ratio']:.2f}", transform=axes.get_yaxis_transform(), va="center")
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    ticks = [tick for tick in (0.25, 0.5, 1, 2, 3, 5, 10, 20, 50) if low <= tick <= high]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(range(len(rows)), [*rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(color="0.92")
    axes.set_xlabel("Ratio; higher is better. ◆ of the medians, • of each run, | target")
    figure.savefig(out, dpi=100)


if __name__ == "__main__":
    results = [json.loads(Path(path).read_text()) for path in sys.argv[2:]]
    plot({name: row for result in results for name, row in result.items()}, Path(sys.argv[1]))
