"""An estimate as changes to an arm file."""

from typing import Any

import numpy as np

from robopg.arrays import Bools
from robopg.offline.estimation import Estimate
from robopg.offline.parameters import Parameters

_DRIFT = 0.5
"""An arm changes with heat and wear, so at least this share of each declared range stays."""


def changes(parameters: Parameters, estimate: Estimate, determined: Bools) -> dict[str, Any]:
    arm, traits = parameters.arm, parameters.traits(estimate.scores)
    known = {
        each.name: float(each.value(score))
        for each, score, yes in zip(parameters.all, estimate.scores, determined, strict=True)
        if yes
    }
    joints: dict[str, Any] = {}
    for (name, joint), scale in zip(arm.joints.items(), traits.mass[0].tolist(), strict=True):
        own = {each.kind: known[each.name] for each in parameters.all if each.joint == name and each.name in known}
        units = {"kp": joint.kp, "kd": joint.kd, "bias": 1.0}
        tables: dict[str, dict[str, Any]] = {
            "link": {"mass": _rounded(joint.link.mass * scale), "inertia": [x * scale for x in joint.link.inertia]}
            if scale != 1
            else {},
            "response": {kind: _rounded(own[kind] / unit) for kind, unit in units.items() if kind in own},
            "drivetrain": {kind: _rounded(own[kind]) for kind, _ in joint.drivetrain if kind in own},
        }
        if joint.drivetrain_alternative:
            tables["drivetrain_alternative"] = tables["drivetrain"]
        if tables := {key: table for key, table in tables.items() if table}:
            joints[name] = tables
    whole = {name: _rounded(known[name]) for name in ("payload", "delay", "creep") if name in known}
    return whole | {"randomisation": _ranges(parameters, estimate, known), "joints": joints}


def _ranges(parameters: Parameters, estimate: Estimate, known: dict[str, float]) -> dict[str, Any]:
    """Each is about the fitted value, and as wide as the widest 90% interval of its kind, up to the declared width."""
    arm, reaches = parameters.arm, estimate.reaches

    def widest(*kinds: str) -> float:
        return max(
            each.spread * reach for each, reach in zip(parameters.all, reaches, strict=True) if each.kind in kinds
        )

    ranges: dict[str, Any] = {}
    for name, kinds in {
        "mass": ["mass"],
        "friction": ["friction"],
        "damping": ["damping"],
        "gains": ["kp", "kd"],
        "kd": ["kd"],
        "creep": ["creep"],
    }.items():
        if any(each.name in known for each in parameters.all if each.kind in kinds):
            declared = np.ptp(np.log(getattr(arm.randomisation, name))) / 2
            reach = np.clip(widest(*kinds), _DRIFT * declared, declared)
            ranges[name] = [_rounded(np.exp(-reach), 3), _rounded(np.exp(reach), 3)]
    for name, least in {"delay": 2 * arm.tick, "payload": 0.1 * known.get("payload", 0)}.items():
        if name in known:
            reach = _rounded(min(max(widest(name), least), 1.0), 2)
            ranges[name] = [-reach, reach]
    if any(name.endswith(".bias") for name in known):
        ranges["bias"] = _rounded(np.clip(widest("bias"), _DRIFT * arm.randomisation.bias, arm.randomisation.bias), 2)
    return ranges


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
