"""Training and export. The only package that uses torch."""

from robopg.learn.exporting import Export, export
from robopg.learn.progress import Progress, Validation
from robopg.learn.run import Run
from robopg.learn.training import Training, train

__all__ = ["Export", "Progress", "Run", "Training", "Validation", "export", "train"]
