"""Every algorithm with its default settings, beside Stable-Baselines3 with the Zoo's, and beside published figures.

Each run has one core, and as many run at once as there are cores. All of it takes some hours of processor time.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import mean
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.algorithms.cases import CASES, Case
from benchmarks.algorithms.runs import peer_launch, result
from benchmarks.algorithms.speed import ppo_speed
from benchmarks.results import as_json, as_table
from robopg.errors import RobopgError

_SOLVED, _IN_A_ROW = 475, 100


def summary(case: Case, reuse: bool) -> dict[str, Any]:
    job, key = case.ours, "success" if case.ours.on_arm else "return"
    ours, peer = ([result(each, reuse) for each in case.jobs(side)] for side in (False, True))
    scores, peer_scores = ([run[key] for run in runs] for runs in (ours, peer))
    seconds, peer_seconds = (mean(run["processor_seconds"] for run in runs) if runs else None for runs in (ours, peer))
    met = None if case.target is None else min(scores) >= case.target
    if case.target is None and peer:
        met = mean(scores) >= mean(peer_scores) and seconds <= peer_seconds / 2
    row = {
        "task": job.task,
        "algo": ", ".join([job.algo, *(f"{name}={value}" for name, value in (job.settings or {}).items())]),
        "steps": job.steps,
        key: scores,
        "seconds": seconds,
        "peer_steps": case.peer_steps,
        "peer": peer_scores,
        "peer_seconds": peer_seconds,
        "published": case.published,
        "target": case.target,
        "met": met,
    }
    if job.algo == "reinforce" and job.task == "CartPole-v1" and not job.settings:
        row["episodes"] = [episodes_to_solve(run["curve"]) for run in ours]
    return row


def episodes_to_solve(curve: list[list[Any]]) -> tuple[int | None, int | None]:
    """Until the likeliest actions score 475, and until training's last 100 episodes average that."""
    first = next((episodes for _, score, episodes, _ in curve if score >= _SOLVED), None)
    returns: list[float] = []
    for *_, episodes, training in curve:
        returns += [training] * (episodes - len(returns))
        if len(returns) >= _IN_A_ROW and mean(returns[-_IN_A_ROW:]) >= _SOLVED:
            return first, episodes
    return first, None


def table(rows: list[dict[str, Any]]) -> Table:
    def scores(values: list[float], share: bool) -> str:
        if not values:
            return ""
        figure = "{:.1%}" if share else "{:,.0f}" if abs(mean(values)) >= 100 else "{:.1f}"
        each = f" ({' / '.join(map(figure.format, values))})" if len(set(values)) > 1 else ""
        return figure.format(mean(values)) + each

    names = "task", "algorithm", "steps", "robopg", "s", "Stable-Baselines3", "s", "published", "target"
    shown = Table(*names, box=box.MARKDOWN, caption="The mean, and each seed. Seconds are processor time.")
    for row in rows:
        share = "success" in row
        peer = scores(row["peer"], share)
        peer += f" at {row['peer_steps']:,}" if row["peer_steps"] not in (None, row["steps"]) else ""
        target = "the peer's, in half the time" if row["target"] is None else scores([row["target"]], share)
        shown.add_row(
            *(row["task"], row["algo"], f"{row['steps']:,}"),
            *(scores(row["success" if share else "return"], share), f"{row['seconds']:,.0f}"),
            *(peer, f"{row['peer_seconds']:,.0f}" if peer else "", row["published"]),
            "" if row["met"] is None else f"{target}: {'met' if row['met'] else 'missed'}",
        )
    return shown


def main() -> None:
    parser, parts = argparse.ArgumentParser(description=__doc__), [*CASES, "speed"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="run these parts alone")
    parser.add_argument("--reuse", action="store_true", help="keep the runs that an earlier command finished")
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the tables")
    flags = parser.parse_args()
    cases = [case for part in flags.only for case in CASES.get(part, ())]
    if any(case.peer_steps for case in cases):
        peer_launch()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [job for case in cases for side in (True, False) for job in case.jobs(side)]
        list(pool.map(lambda job: result(job, flags.reuse), jobs))
    rows = [summary(case, reuse=True) for case in cases]
    speeds = ppo_speed(3, flags.reuse) if "speed" in flags.only else {}
    if flags.json:
        print(json.dumps({"returns": rows, "speed": as_json(speeds)}, indent=2))
        return
    console = Console(markup=False, width=220)
    if rows:
        console.print(table(rows))
    for episodes in (row["episodes"] for row in rows if "episodes" in row):
        first, steady = zip(*episodes, strict=True)
        console.print(f"REINFORCE's episodes until it scores 475: {first}; until 100 in a row average that: {steady}")
    if speeds:
        console.print(as_table(speeds))


if __name__ == "__main__":
    try:
        main()
    except RobopgError as error:
        sys.exit(str(error))
