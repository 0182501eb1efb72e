"""Fits on other people's recordings of real arms, each judged on a whole recording that the fit never saw."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from benchmarks.offline.keeping import KEPT, kept
from benchmarks.peers import ROOT
from robopg.arm import Arm, load_arm
from robopg.files import write_file
from robopg.importing import new_arm
from robopg.logs import LogMapping, Signal, Trace
from robopg.meter import unmetered
from robopg.offline import Resimulation, fit
from robopg.offline.clips import SETTLING
from robopg.offline.evidence import of_arm
from robopg.offline.resimulation import resimulated
from robopg.report.drawing import write_picture
from robopg.report.simulation import following_chart
from robopg.settings import read_toml

_DEMOS = "rpl_demo", "rpl_demo2", "rpl_demo3"
_GAINS = (240, 240, 240, 240, 24, 31, 25), (5, 5, 3, 5, 0.3, 0.3, 0.3)
"""LeRobot's, which the OpenArms were driven with."""
_SO101_NAMES = "Rotation", "Pitch", "Elbow", "Wrist_Pitch", "Wrist_Roll"
_FROM = 1.0
"""Errors count from this second on, as in the reference figures."""
_DRAWN = {"left-rpl_demo2": ("fit-openarm.png", 30, 68), "so101-fast_transitions": ("fit-so101.png", 0, 30)}


def openarm_v1(logs: Path, side: str) -> Path:
    """The maker's model, which has no armature, under LeRobot's gains."""
    imported, path = KEPT / f"{side}-imported.toml", KEPT / f"{side}.toml"
    if not imported.exists():
        new_arm(logs / "openarm_lerobot_v3/model/openarm_bimanual.xml", imported, last=side)
    joints = {
        name: {"kp": kp, "kd": kd, "drivetrain": {"armature": 0}}
        for name, kp, kd in zip(load_arm(imported).joints, *_GAINS, strict=True)
    }
    write_file(path, tomlkit.dumps({"extends": imported.name, "joints": joints}).encode())
    return path


def simulated(log: Path, mapping: LogMapping, arm: Arm) -> Resimulation:
    (recording,) = of_arm(log, mapping, arm)

    def later(run: Trace) -> Trace:
        time, value = run.position
        rows = time >= time[0] + _FROM - SETTLING
        return replace(run, position=Signal(time[rows], value[rows]))

    return resimulated([recording.changed(later)], arm, unmetered)


def fold(name: str, arm: str | Path, mapping: LogMapping, fitted_on: list[Path], held_out: list[Path]) -> Any:
    out = KEPT / f"{name}-fitted.toml"
    out.unlink(missing_ok=True)
    result, errors = fit(fitted_on, arm, out, mapping=mapping), {}
    for log in held_out:
        before, after = (simulated(log, mapping, load_arm(each)) for each in (arm, out))
        errors[log.name] = {"nominal": before.rms, "fitted": after.rms}
        if drawn := _DRAWN.get(f"{name.split('-')[0]}-{log.name}"):
            _draw(before, after, *drawn)
    return {"rms": errors, "fit": result.model_dump(mode="json")}


def _draw(before: Resimulation, after: Resimulation, file: str, start: float, end: float) -> None:
    seen, rows = after.worst, (after.worst.time > start) & (after.worst.time < end)
    lines = {"real arm": seen.measured, "as declared": before.worst.simulated, "as fitted": seen.simulated}
    lines = {name: (values - seen.command)[rows] for name, values in lines.items()}
    joints = [name.rpartition("left_")[2] for name in after.rms_by_joint]
    write_picture(KEPT / file, following_chart, seen.time[rows], joints, lines, "s")


def real(logs: Path) -> dict[str, Any]:
    """Errors are in degrees for the OpenArms, and radians for the SO-101, as their references are."""
    results, folder = {}, logs / "openarm_lerobot_v3"
    for side in "left", "right":
        mapping = LogMapping.parse({"unit": "deg", "joints": [f"{side}_joint_*"]}, side)
        for held in _DEMOS:
            others = [folder / demo for demo in _DEMOS if demo != held]
            name = f"{side}-{held}"
            found = kept(name, partial(fold, name, openarm_v1(logs, side), mapping, others, [folder / held]))
            results[name] = {which: np.degrees(value) for which, value in found["rms"][held].items()}
            results[name]["set_aside"] = found["fit"]["set_aside"]
    names = dict(zip(load_arm("so101").joints, _SO101_NAMES, strict=True))
    mapping = LogMapping.parse(read_toml(ROOT / "examples/mappings/two_tables.toml") | {"joints": names}, "so101")
    motions = [
        logs / "so101_sysid_csv" / name for name in ("random_waypoints", "fast_transitions", "lissajous_pattern")
    ]
    found = kept("so101", partial(fold, "so101", "so101", mapping, motions[:1], motions[1:]))
    return results | {f"so101-{motion}": errors for motion, errors in found["rms"].items()}
