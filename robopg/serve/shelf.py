"""The files that have been loaded, and those that were refused."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

from robopg.errors import RobopgError
from robopg.events import event
from robopg.policy import Contract
from robopg.serve.folder import PolicyFile
from robopg.serve.served import ServedPolicy

LINGER = 10.0
"""How long a version that is not current stays after its last use, s: its arm may be connecting again."""


class Shelf:
    def __init__(self, vet: Callable[[PolicyFile, Contract | None], ServedPolicy]) -> None:
        self._vet = vet
        self.loaded: dict[PolicyFile, ServedPolicy] = {}
        self.refused: dict[PolicyFile, RobopgError] = {}
        self.loads = Counter(loaded=0, refused=0)
        self._news: list[Callable[[], None]] = []

    def load(self, file: PolicyFile, before: PolicyFile | None = None) -> bool:
        """Whether it is loaded. A refused file is tried again only if it could not be read."""
        earlier = self.refused.get(file)
        if file in self.loaded or (earlier and not isinstance(earlier.__cause__, OSError)):
            return file in self.loaded
        try:
            self.loaded[file] = self._vet(file, self.loaded[before].contract if before else None)
        except RobopgError as error:
            # Without its traceback, which holds all of the file's bytes.
            self.refused[file] = type(error)(str(error))
            self.refused[file].__cause__ = OSError() if isinstance(error.__cause__, OSError) else None
            if str(error) != str(earlier):
                self.loads["refused"] += 1
                self.note("policy_refused", f"Refused. {error}", file, logging.WARNING)
            return False
        self.refused.pop(file, None)
        self.loads["loaded"] += 1
        return True

    def tidy(self, current: Collection[PolicyFile], present: Collection[PolicyFile]) -> None:
        now = time.monotonic()
        for file, policy in list(self.loaded.items()):
            if file in current or policy.streams:
                policy.needed_at = now
            elif now - policy.needed_at > LINGER:
                self.note("policy_freed", f"Freed {file.name} version {file.version}.", file)
                del self.loaded[file]
        self.refused = {file: error for file, error in self.refused.items() if file in present}

    def note(self, name: str, text: str, file: PolicyFile, level: int = logging.INFO) -> None:
        """It waits for `tell`: a server that fails to start says only why."""
        digest = self.loaded[file].digest if file in self.loaded else None
        self._news.append(partial(event, name, text, level, policy=file.name, version=file.version, digest=digest))

    def tell(self) -> None:
        while self._news:
            self._news.pop(0)()
