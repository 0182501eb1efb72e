"""When a run writes its checkpoint."""

import time
from pathlib import Path

from robopg.learn import checkpoint
from robopg.learn.loop import Loop

_MOST_SHARE = 0.02
"""Of a run's time, for the checkpoints that follow validations. A large buffer makes them slow."""


class Saver:
    def __init__(self, loop: Loop, out: Path, every: float, resumed: bool) -> None:
        self._loop, self._out, self._every = loop, out, every
        self._saved, self._took, self._validations = time.monotonic(), 0.0, len(loop.curve)
        self.step = loop.progress().steps if resumed else None
        """Of the checkpoint that is there."""

    def save_if_due(self) -> None:
        since = time.monotonic() - self._saved
        validated, self._validations = len(self._loop.curve) > self._validations, len(self._loop.curve)
        if validated and (progress := self._loop.progress()).steps == progress.total_steps:
            return  # the run's own last save follows
        if since > self._every or (validated and since * _MOST_SHARE > self._took):
            self.save()

    def save(self) -> None:
        began = time.monotonic()
        header, groups = self._loop.snapshot()
        checkpoint.save(self._out, header, groups)
        self._saved, self.step = time.monotonic(), header.progress.steps
        self._took = self._saved - began
