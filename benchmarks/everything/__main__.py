"""Time everything that a user can call: on a small input, and on one ten times the usual size.

Growth is the time at ten times the usual size over that at the usual size, so up to 10 is in proportion to the job.
"""

import argparse
import secrets
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.everything.cases import CASES
from benchmarks.everything.inputs import Inputs
from benchmarks.everything.timing import Case, Timing, processor_time, timings
from robopg.errors import RobopgError
from robopg.kernels import load

_WAYS = {"command": "command line", "grpc": "gRPC", "python": "Python"}


def row(case: Case, timing: Timing, first: bool) -> str:
    sizes = [case.small, *([case.usual, 10 * case.usual] if case.usual else [])]
    small, usual, large = (timing.seconds.get(size) for size in (*sizes, None, None)[:3])
    size = f"{', '.join(f'{each:,}' for each in sizes)} {case.counted}" if case.counted else ""
    growth = f"{large / usual:.1f}" if usual and large else ""
    cells = case.name * first, size * first, _WAYS[timing.way], *map(_spelt, (small, usual, large)), growth
    return f"| {' | '.join(cells)} |"


def _spelt(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{1000 * seconds:.{0 if seconds >= 0.01 else 2}f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(dict.fromkeys(case.name.split()[0].rstrip(",") for case in CASES))
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="JOB", help=", ".join(names))
    parser.add_argument("--quick", action="store_true", help="the small inputs alone")
    parser.add_argument(
        "--cpu", action="store_true", help="processor time, for a busy computer; a server's is left out"
    )
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="of the inputs; by default a new one"
    )
    flags, began, failed = parser.parse_args(), time.monotonic(), False
    load()  # the first start after an install compiles
    print("| Job | Sizes | By | Small | Usual | Ten times | Growth |\n|---|---|---|--:|--:|--:|--:|")
    with TemporaryDirectory() as scratch:
        inputs = Inputs(Path(scratch), flags.seed)
        for case in (case for case in CASES if case.name.split()[0].rstrip(",") in flags.only):
            try:
                with inputs.running:
                    clock = processor_time if flags.cpu else time.perf_counter
                    for number, timing in enumerate(timings(case, inputs, clock, flags.quick)):
                        print(row(case, timing, not number), flush=True)
            except RobopgError as error:
                print(f"{case.name} failed. {error}", file=sys.stderr)
                failed = True
    kind = "Processor time" if flags.cpu else "Wall time"
    print(f"\n{kind}, with seed {flags.seed}. It all took {time.monotonic() - began:.0f} s.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
