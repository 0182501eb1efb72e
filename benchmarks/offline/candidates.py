"""Policies as a user might have them: of other algorithms, lengths, limits and randomisations."""

import shutil
from pathlib import Path
from typing import Any

import tomlkit

from benchmarks.offline.keeping import KEPT, kept
from robopg.arm import Randomisation, load_arm
from robopg.files import write_file
from robopg.learn import train
from robopg.simulate import evaluate

_NONE = {name: (1, 1) for name, value in Randomisation() if isinstance(value, tuple)}
_NONE |= {"delay": (0, 0), "payload": (0, 0), "bias": 0}

CANDIDATES: dict[str, dict[str, Any]] = {
    "sac": {},
    "td3": {"algo": "td3"},
    "ddpg": {"algo": "ddpg"},
    "sac-short": {"steps": 300_000},
    "sac-exact": {"randomisation": _NONE},
    "td3-exact": {"algo": "td3", "steps": 350_000, "randomisation": _NONE},
    "sac-slow": {"limits": {"speed": 0.5}},
    "sac-60ms": {"randomisation": {"delay": (0, 0.06)}},
    "sac-100ms": {"randomisation": {"delay": (0, 0.1)}},
    "td3-slow": {"algo": "td3", "steps": 350_000, "limits": {"speed": 0.7}},
    "sac-gentle": {"limits": {"acceleration": 0.55}},
    "sac-sticky": {"randomisation": {"friction": (1, 4), "delay": (0, 0.04)}},
}


def trained(name: str, limits: dict[str, float] | None = None, **settings: Any) -> tuple[Path, float]:
    """The policy, and its success on the arm that it was trained for. `limits` scale those of the OpenArm's file."""

    def work() -> float | None:
        shutil.rmtree(KEPT / name, ignore_errors=True)
        if limits:
            joints = {
                joint: {"limits": {key: share * getattr(each.limits, key) for key, share in limits.items()}}
                for joint, each in load_arm("openarm").joints.items()
            }
            settings["arm"] = KEPT / f"{name}.toml"
            write_file(settings["arm"], tomlkit.dumps({"extends": "openarm", "joints": joints}).encode())
        return evaluate(train(out=KEPT / name, **settings).policy, episodes=500, seed=2027).success_rate

    return KEPT / name / "policy.onnx", kept(f"trained-{name}", work)


def candidates() -> dict[str, tuple[Path, float]]:
    return {name: trained(name, seed=seed, **settings) for seed, (name, settings) in enumerate(CANDIDATES.items())}
