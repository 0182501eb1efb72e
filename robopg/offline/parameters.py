"""What a fit may change, and how far it expects each value to be from the arm file's.

A fit works on scores: each parameter's distance from the arm file, in standard deviations of that expectation.
"""

from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.model import CREEP
from robopg.arrays import Floats
from robopg.offline.clips import LONGEST_DELAY
from robopg.simulate.traits import Traits, declared_traits

_FURTHEST = 4.0
_RANGES = {"delay": (0, LONGEST_DELAY), "payload": (0, 1000), "bias": (-0.25, 0.25), "creep": CREEP}
_UNITS = {
    "delay": "s",
    "payload": "kg",
    "creep": "",
    "mass": "×",
    "kp": "N·m/rad",
    "kd": "N·m·s/rad",
    "bias": "rad",
    "armature": "kg·m²",
    "damping": "N·m·s/rad",
    "friction": "N·m",
}


class Parameter(NamedTuple):
    kind: str
    joint: str | None
    """None: of the whole arm."""
    declared: float
    spread: float
    floor: float | None = None
    """None: the spread is of the value. Otherwise of log(value + floor), so that a declared zero can grow."""

    @property
    def name(self) -> str:
        return f"{self.joint}.{self.kind}" if self.joint else self.kind

    @property
    def unit(self) -> str:
        return _UNITS[self.kind]

    def value(self, score: Floats) -> Floats:
        score = np.clip(score, *self.bounds())
        if self.floor is None:
            return self.declared + self.spread * score
        return np.maximum((self.declared + self.floor) * np.exp(self.spread * score) - self.floor, 0)

    def bounds(self) -> tuple[float, float]:
        """Of the score."""
        ends = np.array(_RANGES.get(self.kind, (0, np.inf)))
        if self.floor is None:
            lowest, highest = (ends - self.declared) / self.spread
        else:
            logs = np.log(np.maximum((ends + self.floor) / (self.declared + self.floor), 1e-9))
            lowest, highest = np.clip(logs / self.spread, -_FURTHEST, _FURTHEST)
        return min(lowest, 0.0), max(highest, 1e-9)


class Parameters:
    def __init__(self, arm: Arm) -> None:
        self.arm, declared = arm, declared_traits(arm)
        kp, kd, torque = declared.kp[0], declared.kd[0], arm.column("limits.torque")
        by_joint = {
            "mass": (0.1, 0 * kp),
            "kp": (0.3, 0 * kp),
            "kd": (0.8, 0 * kp),
            "bias": (0.02, None),
            "armature": (1.0, 0.001 * torque),
            "damping": (1.0, 0.05 * kd),
            "friction": (1.0, 0.003 * torque),
        }
        self.all = [
            Parameter("delay", None, arm.delay, 0.03),
            Parameter("payload", None, arm.payload, 0.1 * arm.column("link.mass").sum()),
            Parameter("creep", None, arm.creep, 2.5, 0.0),
            Parameter("mass", None, 1.0, 0.15, 0.0),
        ]
        self._by_joint = list(by_joint)
        for kind, (spread, floors) in by_joint.items():
            values = zip(
                arm.joints,
                getattr(declared, kind)[0].tolist(),
                [None] * len(kp) if floors is None else floors.tolist(),
                strict=True,
            )
            self.all += [Parameter(kind, joint, value, spread, floor) for joint, value, floor in values]

    def traits(self, scores: Floats) -> Traits:
        """`scores` is (parameters,), or (arms, parameters)."""
        delay, payload, creep, mass, *others = (
            each.value(own) for each, own in zip(self.all, np.atleast_2d(scores).T, strict=True)
        )
        parts = dict(zip(self._by_joint, np.split(np.transpose(others), len(self._by_joint), axis=1), strict=True))
        parts["mass"] = parts["mass"] * mass[:, None]
        lag = declared_traits(self.arm).lag + (delay - self.arm.delay) * self.arm.rate
        return Traits(**parts, creep=creep, payload=payload, lag=lag)
