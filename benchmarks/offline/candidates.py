"""Policies as a user might have them: other algorithms, lengths and randomisations, all good on the declared arm."""

import shutil
from pathlib import Path
from typing import Any

from benchmarks.offline.keeping import KEPT, kept
from robopg.arm import Randomisation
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
    "sac-30ms": {"randomisation": {"delay": (0, 0.03)}},
    "sac-60ms": {"randomisation": {"delay": (0, 0.06)}},
    "sac-100ms": {"randomisation": {"delay": (0, 0.1)}},
    "td3-50ms": {"algo": "td3", "steps": 350_000, "randomisation": {"delay": (0, 0.05)}},
    "sac-soft": {"randomisation": {"gains": (0.4, 1.2)}},
    "sac-sticky": {"randomisation": {"friction": (1, 4), "delay": (0, 0.04)}},
}


def trained(name: str, **settings: Any) -> tuple[Path, float]:
    """The policy, and its success on the arm that it was trained for."""

    def work() -> float | None:
        shutil.rmtree(KEPT / name, ignore_errors=True)
        return evaluate(train(out=KEPT / name, **settings).policy, episodes=500, seed=2027).success_rate

    return KEPT / name / "policy.onnx", kept(f"trained-{name}", work)


def candidates() -> dict[str, tuple[Path, float]]:
    return {name: trained(name, seed=seed, **settings) for seed, (name, settings) in enumerate(CANDIDATES.items())}
