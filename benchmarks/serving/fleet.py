"""How many arms a server on one core answers at 100 Hz, with 99% of its replies inside half a period."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import sqrt

from benchmarks.resident import resident
from benchmarks.results import Row, interleaved
from benchmarks.serving import mlserver_peer, servers
from benchmarks.serving.cases import Case
from benchmarks.serving.load import Trial, load
from robopg.errors import RobopgError

OURS, PEER = "robopg", "MLServer"
PERIOD, IN_TIME = 0.01, 0.99
_FEWEST, _MOST = 2, 512


def measure(case: Case, quick: bool) -> dict[str, Row]:
    runs, seconds, halvings = (1, 0.4, 5) if quick else (5, 1.0, 7)
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise RobopgError("The fleet needs two cores: one for the server, and one for the load.")
    arms: dict[str, list[float]] = {OURS: [], PEER: []}
    with ExitStack() as stack:
        with on_core(cores[0]):  # the servers inherit it
            server = stack.enter_context(servers.ours(case.policy, f"--max-streams={2 * _MOST}"))
            ours = servers.our_control(server.address, case.policy)
            peer = mlserver_peer.control(stack.enter_context(mlserver_peer.serving([case.policy])), case.policy)
        stack.enter_context(on_core(cores[-1]))
        print("fleet", file=sys.stderr)
        for name in interleaved(list(arms), runs):
            endpoint = {OURS: ours, PEER: peer}[name]
            requests = [endpoint.encode(state) for state in case.states]
            most, trial = _most_arms(endpoint, requests, seconds, halvings, seed=len(arms[name]))
            print(f"{name}: {most} arms, which kept the load generator {trial.busy:.0%} busy", file=sys.stderr)
            arms[name].append(most)
        memory = resident(server.process.pid, "VmHWM")
    return {
        "arms at 100 Hz on one core": Row(arms[OURS], arms[PEER], PEER, "arms", 4.0, lower_is_better=False),
        "the server's peak resident memory, with those fleets": Row(
            [memory], [servers.MOST_MEGABYTES], "limit", "MB", 1.0
        ),
    }


def _most_arms(
    endpoint: servers.Endpoint, requests: list[bytes], seconds: float, halvings: int, seed: int
) -> tuple[int, Trial]:
    """By bisection. A size that nearly passes gets a second trial: one stall of the machine is enough to fail it."""
    passed, failed, best = _FEWEST, _MOST, None
    for _ in range(halvings):
        arms = round(sqrt(passed * failed))
        trial = load(endpoint, requests, arms, PERIOD, seconds, seed)
        if 0.5 < trial.in_time < IN_TIME:
            trial = load(endpoint, requests, arms, PERIOD, seconds, seed)
        if trial.in_time >= IN_TIME:
            passed, best = arms, trial
        else:
            failed = arms
    if best is None:
        raise RobopgError(f"A server could not keep up with {failed} arms. Is this computer busy?")
    return passed, best


@contextmanager
def on_core(core: int) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
