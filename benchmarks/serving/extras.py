"""What metrics and TLS add to a round trip, and to the server's memory. The metrics are scraped once a second."""

import sys
import threading
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.endurance.keeper import scrape
from benchmarks.resident import resident
from benchmarks.results import Row, interleaved
from benchmarks.serving import clients, servers
from benchmarks.serving.cases import Case
from benchmarks.serving.round_trips import deciding, timed
from robopg.wire.certificates import make_certificates

PLAIN, METRICS, TLS = "plain", "metrics", "TLS"
_PACES = {"back to back": (0.0, 45, 500), "100 Hz": (0.01, 30, 50)}
"""The period, the runs, and the requests in each. A few per cent show only in many short turns."""
_TARGETS = {METRICS: 1 / 1.05, TLS: None}


def measure(case: Case, scratch: Path, quick: bool) -> dict[str, Row]:
    make_certificates(certs := scratch / "certs")
    flags = {PLAIN: [], METRICS: ["--metrics=0"], TLS: [f"--tls={certs / 'server'}"]}
    rows, stop = {}, threading.Event()
    with ExitStack() as stack:
        running = {name: stack.enter_context(servers.ours(case.policy, *each)) for name, each in flags.items()}
        told = running[METRICS].process.stderr
        assert told
        scraper = threading.Thread(target=_scrape, args=[told.readline().split()[-1], stop])
        scraper.start()
        stack.callback(scraper.join)
        stack.callback(stop.set)
        entrants = {}
        for name, server in running.items():
            endpoint = servers.our_control(server.address, case.policy, certs / "driver" if name == TLS else None)
            entrants[name] = deciding(case, partial(clients.stream, endpoint))
        for pace, (period, runs, requests) in _PACES.items():
            print(pace, file=sys.stderr)
            medians = defaultdict(list)
            for name in interleaved(list(flags), 3 if quick else runs):
                medians[name].append(median(timed(name, entrants[name], period, requests)) * 1e6)
            for name, target in _TARGETS.items():
                rows[f"{pace}, median, with {name}"] = Row(medians[name], medians[PLAIN], "without", "µs", target)
    with servers.ours(case.policy, *flags[METRICS], *flags[TLS]) as server:
        timed(TLS, deciding(case, partial(clients.stream, endpoint._replace(address=server.address))), 0.0, 1000)
        memory = resident(server.process.pid, "VmHWM")
    limit = [servers.MOST_MEGABYTES]
    return rows | {"the server's peak resident memory, with both": Row([memory], limit, "limit", "MB", 1.0)}


def _scrape(url: str, stop: threading.Event) -> None:
    while not stop.wait(1.0):
        scrape(url)
