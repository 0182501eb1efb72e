"""Training and export. The only package that uses torch, which settings and checkpoints are read without."""

from importlib import import_module
from typing import TYPE_CHECKING

from robopg.learn.progress import Progress, Validation
from robopg.learn.run import Run

__all__ = ["Export", "Progress", "Run", "Training", "Validation", "export", "train"]

if TYPE_CHECKING:
    from robopg.learn.exporting import Export, export
    from robopg.learn.training import Training, train
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "training" if name in ("Training", "train") else "exporting"
        return getattr(import_module(f"{__name__}.{module}"), name)
