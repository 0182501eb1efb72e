"""Judging logs, arms and policies, with no arm at hand."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robopg.offline.converting import Conversion, convert
from robopg.offline.inspecting import Inspection, inspect
from robopg.offline.replaying import Replay, replay

if TYPE_CHECKING:
    from robopg.offline.fitting import Fit, fit
    from robopg.offline.ranking import Ranking, rank
    from robopg.offline.resimulation import Resimulation, resimulate

__all__ = [
    "Conversion",
    "Fit",
    "Inspection",
    "Ranking",
    "Replay",
    "Resimulation",
    "convert",
    "fit",
    "inspect",
    "rank",
    "replay",
    "resimulate",
]

_SIMULATED = {"fitting": ("Fit", "fit"), "ranking": ("Ranking", "rank"), "resimulation": ("Resimulation", "resimulate")}


def __getattr__(name: str) -> Any:
    """What needs MuJoCo is imported on first use, so that the rest works without it."""
    for module, names in _SIMULATED.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
