"""Find the network and the fleet from which `serve --device cuda` beats the CPU. It needs the gpu extra and a GPU.

A row is the server's time to decide for a fleet whose arms all ask at once. Sockets cost the same on both devices, and
are left out.
"""

import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.results import Row, interleaved, main
from benchmarks.serving.cases import UNTRAINED, Case, trained
from robopg.policy import Device, Policy
from robopg.serve.batching import LARGEST_BATCH
from robopg.serve.served import ServedPolicy
from robopg.wire.generated.policy_pb2 import ActRequest
from robopg.wire.state import state_fields

DEVICES: tuple[Device, Device] = ("cuda", "cpu")
UNITS = (256, 512, 1024, 2048)
FLEETS = [2**power for power in range(LARGEST_BATCH.bit_length())]
"""A larger fleet is several such batches."""


def measure(quick: bool) -> dict[str, Row]:
    runs, repeats = (2, 10) if quick else (5, 100)
    rows = {}
    for units in UNITS:
        with tempfile.TemporaryDirectory() as scratch:
            (case,) = trained(Path(scratch), {"wide": UNTRAINED | {"hidden": [units, units]}}).values()
            served = [ServedPolicy(Policy(case.policy.path, device)) for device in DEVICES]
        fleets = {}
        for arms in FLEETS:
            times: dict[ServedPolicy, list[float]] = {each: [] for each in served}
            for each in interleaved(served, runs):
                times[each].append(_microseconds(each, case, arms, repeats))
            fleets[arms] = rows[f"{units} units, {arms} arms"] = Row(*times.values(), "CPU", "µs", None)
        ahead = {arms: max(row.ours) < min(row.peer) for arms, row in fleets.items()}  # in every run, so not by noise
        wins = [arms for arms in FLEETS if all(ahead[more] for more in FLEETS if more >= arms)]
        print(
            f"{units} units: the GPU is ahead {f'from {wins[0]} arms on' if wins else 'at no size'}.", file=sys.stderr
        )
    return rows


def _microseconds(served: ServedPolicy, case: Case, arms: int, repeats: int) -> float:
    states = [served.row(ActRequest(state=state_fields(state))) for state in islice(cycle(case.states), arms)]
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        list(served.decide(range(arms), states))
        times.append(time.perf_counter() - start)
    return median(times) * 1e6


if __name__ == "__main__":
    main(measure, __doc__)
