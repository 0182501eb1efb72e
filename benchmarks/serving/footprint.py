"""How soon the command answers and the server is ready, and the server's memory. Each stands beside its limit."""

import subprocess
import sys
import time

from benchmarks.resident import resident
from benchmarks.results import Row
from benchmarks.serving import clients, servers
from benchmarks.serving.cases import Case

_REPEATS = 10


def measure(case: Case, quick: bool) -> dict[str, Row]:
    helped, ready, memory = [], [], []
    for _ in range(2 if quick else 5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "robopg", "--help"], check=True, stdout=subprocess.DEVNULL)
        helped.append(time.perf_counter() - start)

        start = time.perf_counter()
        with (
            servers.ours(case.policy) as server,
            clients.stream(servers.our_control(server.address, case.policy)) as ask,
        ):
            ask(case.states[0])
            ready.append(time.perf_counter() - start)
            for state in case.states * _REPEATS:
                ask(state)
            memory.append(resident(server.process.pid, "VmHWM"))
    return {
        "robopg --help": Row(helped, [0.3], "limit", "s", 1.0),
        "serve, until its first answer": Row(ready, [1.5], "limit", "s", 1.0),
        "the server's peak resident memory, with one arm": Row(memory, [servers.MOST_MEGABYTES], "limit", "MB", 1.0),
    }
