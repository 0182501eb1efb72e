"""What a lab does to a running server: new versions, rollbacks, status and scrapes. It also watches the process."""

import os
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.resident import resident
from robopg.policy.checksum import sealed
from robopg.wire.client import Client
from robopg.workflows.processes import Running

_LOOK, _LOOKS_A_VERSION, _KEPT = 1.0, 5, 5


def new_version(folder: Path, policy: Path, number: int) -> None:
    """Version 0 is the file itself. The others differ from it in ONNX's `doc_string`."""
    (folder / "reach").mkdir(parents=True, exist_ok=True)
    data = policy.read_bytes()
    (folder / f"reach/{number}.onnx").write_bytes(sealed(data + b"\x32\x08%8d" % number) if number else data)
    for old in folder.glob(f"reach/{number - _KEPT}.*"):
        old.unlink()


def scrape(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as response:
        return response.read()


def keep(server: Running, metrics: str, certs: Path, folder: Path, policy: Path, seconds: float) -> list[dict]:
    samples, process, end = [], Path(f"/proc/{server.process.pid}"), time.monotonic() + seconds
    with Client(server.address, tls=certs / "admin") as admin:
        while time.monotonic() < end:
            version, look = divmod(len(samples), _LOOKS_A_VERSION)
            if look == 0:
                new_version(folder, policy, version + 1)
            elif look == 3 and version % 4 == 0:
                admin.rollback("reach", version)
            elif look == 4:
                admin.status()
            scrape(metrics)
            ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
            samples.append(
                {
                    "time": time.monotonic(),
                    "cpu": sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
                    "megabytes": resident(server.process.pid),
                    "own_megabytes": resident(server.process.pid, "RssAnon"),  # without libraries' pages
                    "threads": len(list((process / "task").iterdir())),
                    "descriptors": len(list((process / "fd").iterdir())),
                    "versions": version + 1,
                }
            )
            time.sleep(_LOOK)
    return samples


def growth(values: Sequence[float]) -> dict[str, float]:
    """The medians of the second quarter and of the last. The first is for warming up."""
    quarter = max(1, len(values) // 4)
    return {"early": median(values[quarter : 2 * quarter]), "late": median(values[-quarter:]), "most": max(values)}
