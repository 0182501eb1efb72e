"""A server at its rated load, over TLS, while clients come, go, stall and send garbage, and new versions arrive.

The rated load is the default limit on streams, at the policy's own rate, on one core. It prints one JSON object, and
exits with 1 if a well-behaved client met an error, if over 1% of the replies were too late for a driver, or if memory,
threads or descriptors grew. Run it on an idle computer with two cores or more.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.endurance import arms, visitors
from benchmarks.endurance.keeper import growth, keep, new_version
from benchmarks.serving.cases import DEFAULT, reaching, trained
from benchmarks.serving.fleet import IN_TIME, on_core
from benchmarks.serving.servers import our_control
from robopg.policy import Policy
from robopg.serve.server import MAX_STREAMS
from robopg.wire.certificates import make_certificates
from robopg.workflows.processes import running

_MOST_GROWTH = {"own_megabytes": 2.0, "threads": 0, "descriptors": visitors.STREAMS}


def endure(scratch: Path, seconds: float, policy: Path | None, streams: int) -> dict[str, Any]:
    case = reaching(Policy(policy)) if policy else trained(scratch, {DEFAULT: {}})[DEFAULT]
    certs, folder, cores = scratch / "certs", scratch / "policies", sorted(os.sched_getaffinity(0))
    make_certificates(certs)
    new_version(folder, case.policy.path, 0)
    flags = ["--listen=0", "--metrics=0", f"--max-streams={streams}", f"--tls={certs / 'server'}"]
    with (
        on_core(cores[0]),
        running("serve", folder, *flags) as server,
        on_core(cores[-1]),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.nice, (10,)) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        assert server.process.stderr
        metrics = server.process.stderr.readline().split()[-1]
        threading.Thread(target=lambda: all(server.process.stderr or ()), daemon=True).start()
        endpoint = our_control(server.address, case.policy, certs / "driver")
        requests = [endpoint.encode(state) for state in case.states]
        process.submit(visitors.visit, server.address, certs, requests, 0).result()  # its imports
        with arms.fleet(endpoint, requests, streams - visitors.STREAMS) as fleet:
            visiting = process.submit(visitors.visit, server.address, certs, requests, seconds)
            keeping = thread.submit(keep, server, metrics, certs, folder, case.policy.path, seconds)
            steady = arms.run(fleet, requests, case.policy, seconds)
        samples, (visits, errors) = keeping.result(), visiting.result()
    grown = {name: growth([sample[name] for sample in samples]) for name in _MOST_GROWTH}
    flat = all(grown[name]["late"] - grown[name]["early"] <= most for name, most in _MOST_GROWTH.items())
    errors += steady.pop("errors")
    return {
        "ok": flat and not errors and steady["in_time"] >= IN_TIME,
        "seconds": seconds,
        "errors": errors[:20],
        "arms": steady,
        "visits": visits,
        "versions": samples[-1]["versions"],
        "server_busy": round((samples[-1]["cpu"] - samples[0]["cpu"]) / (samples[-1]["time"] - samples[0]["time"]), 2),
        "most_megabytes": max(sample["megabytes"] for sample in samples),
        **grown,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="under 3 is too short to judge memory by")
    parser.add_argument("--policy", type=Path, help="by default, the default policy is trained first")
    parser.add_argument("--streams", type=int, default=MAX_STREAMS, help="another load than the rated one")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        result = endure(Path(directory), given.minutes * 60, given.policy, given.streams)
    print(json.dumps(result, indent=2))
    sys.exit(not result["ok"])
