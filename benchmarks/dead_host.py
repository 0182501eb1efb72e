"""How far an arm goes on when its host dies in the middle of hostile motion, on each bus. Exits 1 on any violation."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.hostile import Hostile
from benchmarks.safety import as_source
from robopg.arm import Arm, load_arm
from robopg.control.spec import POLICY_RATE
from robopg.drive import drive
from robopg.emulate import Fault, Lockstep, judge
from robopg.workflows.trial import UNLIKE_THE_MODEL


def further_travel(arm: Arm, deaths: int) -> dict[str, Any]:
    """To the motors, a killed host, a suspended one and a pulled plug are the same silence."""
    joint, tool, violations = 0.0, 0.0, []
    for seed, moment in enumerate(np.random.default_rng(0).uniform(0.8, 3.4, deaths)):
        emulator = Lockstep(arm, UNLIKE_THE_MODEL, seed, pose=arm.column("home"))
        emulator.inject(Fault(kind="unplugged", at=moment))
        drive(arm, emulator.port, policy=as_source(arm, Hostile(arm, 1, seed, POLICY_RATE)), clock=emulator.clock)
        emulator.clock.sleep_until(moment + 1.5)
        record = emulator.record()
        after, verdict = record.time >= moment, judge(record, arm)
        joint = max(joint, np.abs(record.position[after] - record.position[after][0]).max())
        tool = max(tool, np.linalg.norm(record.tool[after] - record.tool[after][0], axis=1).max())
        violations += verdict.violations + verdict.forced + ([] if record.enabled[-1].all() else ["torque went off"])
    return {"deaths": deaths, "furthest_rad": float(joint), "furthest_tool_m": float(tool), "violations": violations}


def main() -> None:
    arms = [*sorted((Path(__file__).parents[1] / "tests/arms").glob("*.toml")), Path("fr3")]
    results = {arm.stem: further_travel(load_arm(arm if arm.suffix else arm.name), 200) for arm in arms}
    print(json.dumps(results, indent=2))
    sys.exit(any(result["violations"] for result in results.values()))


if __name__ == "__main__":
    main()
