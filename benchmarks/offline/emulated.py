"""The fit on an emulated arm whose parameters are known, and the loop from a bad drive back to a good policy."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.offline.candidates import trained
from benchmarks.offline.hidden import ARM, Hidden
from benchmarks.offline.keeping import KEPT, kept
from benchmarks.offline.ranking import GOALS
from robopg.control.goals import Goals
from robopg.offline import fit

_KNOWN = (
    Hidden(delay=0.013, payload=0.15, gains=0.85, friction=1.7, creep=0.003),
    Hidden(delay=0.032, payload=0.08, gains=1.2, friction=0.6, damping=0.5, lost=0.01, noise=2),
)
_TROUBLESOME = Hidden(
    delay=0.05, payload=0.15, gains=0.8, damping=2.0, friction=1.5, creep=0.003, lost=0.005, noise=1.5, cables=0.003
)


def identified() -> list[dict[str, Any]]:
    """Two minutes of `drive --excite`, and the whole command `robopg fit`."""
    results = []
    for number, hidden in enumerate(_KNOWN):
        logs = KEPT / f"excited-{number}"
        fault = kept(logs.name, lambda hidden=hidden, logs=logs: hidden.excited(_emptied(logs), 120))
        with TemporaryDirectory() as scratch:
            command = [
                sys.executable,
                "-m",
                "robopg",
                "fit",
                logs,
                "--arm=openarm",
                f"--out={scratch}/arm.toml",
                "--json",
            ]
            started = time.monotonic()
            found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        values = {each["name"]: each for each in found["parameters"]}
        results.append(
            {
                "seconds": time.monotonic() - started,
                "fault": fault,
                **{name: {"true": getattr(hidden, name), **values[name]} for name in ("delay", "payload")},
                **{name: found[name] for name in ("heldout_rms_before", "heldout_rms_after")},
            }
        )
    return results


def loop() -> dict[str, Any]:
    """Only the first policy's own drive is fitted on."""
    first, logs, arm = trained("sac", seed=0)[0], KEPT / "logs-troublesome", KEPT / "troublesome.toml"
    before = kept("loop-before", lambda: _TROUBLESOME.driven(first, GOALS[:40], _emptied(logs), seed=0))
    if not arm.exists():
        fit(logs, "openarm", arm)
    second, simulated = trained("refitted", arm=arm, seed=0)

    def again() -> Any:
        with TemporaryDirectory() as scratch:
            goals = np.vstack([GOALS[40:], Goals(ARM, ARM.goal_box).sample(76, np.random.default_rng(1))[0]])
            return _TROUBLESOME.driven(second, goals, Path(scratch), seed=1000, arm=arm)

    after = kept("loop-after", again)
    counted = {
        name: [sum(it["reached"]), len(it["reached"]), it["faults"]]
        for name, it in [("before", before), ("after", after)]
    }
    return counted | {"simulated_after": simulated}


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder
