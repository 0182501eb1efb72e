"""Keeping the catalogue in step with the folder, away from the event loop."""

import logging
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from robopg.errors import InputError, RobopgError
from robopg.events import printable, warning
from robopg.serve.catalogue import Catalogue, Entry
from robopg.serve.folder import Listing, PolicyFile, lone, numbers, scan, stated_digest, withdraw
from robopg.serve.shelf import Shelf
from robopg.wire.rpc.status import Code, Status

POLL = 0.25
_NO_VERSION = "A version's file is named by a number, as in NAME/2.onnx."


class Curator:
    """A name's current version is its newest that is good and not withdrawn. With none, the one before stays."""

    def __init__(self, source: Path, shelf: Shelf) -> None:
        self.catalogue, self._source, self._shelf = Catalogue(), source, shelf
        self._current: dict[str, PolicyFile] = {}
        self._digests: dict[PolicyFile, str] = {}
        self._lock = threading.Lock()
        self._scan = partial(scan if source.is_dir() else lone, source)
        self._listing = listing = self._scan()
        if not listing.versions:
            raise InputError(f"{source} holds no .onnx file. Write one with: robopg train --out {source}")
        for name, files in listing.versions.items():
            # The others must fit the oldest, as they had to in a server that was running when they came.
            offered = [file for file in files if file.path not in listing.withdrawn]
            if oldest := next(filter(shelf.load, reversed(offered)), None):
                self._current[name] = oldest
        if not self._current:
            raise next(reversed(shelf.refused.values()), InputError(f"All of {source} is withdrawn."))
        self._missing = set(listing.versions)
        """Names that have had no good file since the start. A client that names none may mean one of those."""
        self._follow(listing, listing.files, first=True)

    def watch(self, done: threading.Event) -> None:
        trouble, pause = "", 0.0
        while not done.wait(pause):
            start = time.thread_time()
            try:
                with self._lock:
                    listing = self._scan()
                    pause = max(POLL, 50 * (time.thread_time() - start))
                    if not listing.versions:  # as when a disk is not mounted
                        raise InputError(f"{self._source} holds no policy.")
                    self._follow(listing, listing.files & self._listing.files)  # one that changed is being written
                    self._shelf.tell()
                trouble = ""
            except Exception as error:  # whatever it is, the folder must be looked at again
                pause = POLL
                if str(error) != trouble:
                    warning("folder_unreadable", f"The policies stay as they are. {(trouble := str(error))}")

    def roll_back(self, name: str, version: str) -> Entry:
        """To `version`, or if that is empty, to the newest good one before the current one."""
        with self._lock:
            listing, now = self._scan(), self._current.get(name)
            if now is None:
                raise Status(Code.NOT_FOUND, f"No policy is named {name!r:.80}.")
            files = listing.versions.get(name, [])
            wanted = self._named(files, now, version) if version else self._before(files, now, listing)
            withdraw(reversed(files[: files.index(wanted)]), wanted)
            listing = self._scan()
            self._follow(listing, listing.files & self._listing.files)
            self._shelf.tell()
            return Entry(name, wanted.version, self._shelf.loaded[wanted].digest, "current")

    def _named(self, files: list[PolicyFile], now: PolicyFile, version: str) -> PolicyFile:
        wanted = next((file for file in files if numbers(file.version) == numbers(version)), None)
        if wanted is None:
            there = ", ".join(file.version for file in files)
            raise Status(Code.NOT_FOUND, f"{now.name} has no version {version!r:.80}; there are: {there:.400}.")
        if not self._shelf.load(wanted, now):
            raise RobopgError(f"That version is refused. {self._shelf.refused[wanted]}")
        return wanted

    def _before(self, files: list[PolicyFile], now: PolicyFile, listing: Listing) -> PolicyFile:
        for file in files:
            earlier = (numbers(file.version) or ()) < (numbers(now.version) or ())
            if earlier and file.path not in listing.withdrawn and self._shelf.load(file, now):
                return file
        raise RobopgError(
            f"The server has no good file of {now.name} from before version {now.version}. "
            f"Keep each version in its folder, as {now.name}/1.onnx, {now.name}/2.onnx and so on."
        )

    def _follow(self, listing: Listing, settled: set[PolicyFile], first: bool = False) -> None:
        shelf, files, current = self._shelf, listing.files, {}
        for name in listing.versions.keys() | self._current.keys():
            if file := self._choose(name, listing, settled):
                current[name] = file
                if first or file != self._current.get(name):
                    shelf.note("policy_current", f"Serving {name} version {file.version}.", file)
            elif file := self._current.get(name):
                shelf.note("policy_removed", f"No longer serving {name}: its files are gone.", file, logging.WARNING)
        self._digests = {file: self._digests.get(file) or stated_digest(file.path) for file in files}
        while self.catalogue.wanted:
            digest = self.catalogue.wanted.pop()
            for file in settled:
                if self._digests[file] == digest and file.path not in listing.withdrawn:
                    shelf.load(file, current.get(file.name))
        self._listing, self._current = listing, current
        shelf.tidy(set(current.values()), files)
        self._missing &= listing.versions.keys() - current.keys()
        served = {name: shelf.loaded[file] for name, file in current.items()}
        self.catalogue.publish(served, self._entries(), complete=not self._missing)

    def _choose(self, name: str, listing: Listing, settled: set[PolicyFile]) -> PolicyFile | None:
        now, files = self._current.get(name), listing.versions.get(name, [])
        gone = now is not None and now.path not in [file.path for file in files]
        if now and gone and now.path in [file.path for file in self._listing.versions.get(name, [])]:
            return now  # for one more look: a copy may remove a file before it writes it
        for file in files:
            if file.path not in listing.withdrawn:
                if (file in settled or file in self._shelf.loaded) and self._shelf.load(file, None if gone else now):
                    return file
                if now and file.path == now.path:
                    break
        return now if files else None

    def _entries(self) -> Iterator[Entry]:
        shelf, listing = self._shelf, self._listing
        files = sorted(self._digests.keys() | shelf.loaded.keys(), key=lambda file: (numbers(file.version), file.stamp))
        files.reverse()
        for file in sorted(files, key=lambda file: file.name):
            served, problem = shelf.loaded.get(file), printable(shelf.refused.get(file, ""))
            states = {
                "current": self._current.get(file.name) == file,
                "replaced": file not in self._digests,
                "withdrawn": file.path in listing.withdrawn,
                "refused": bool(problem),
                "stored": True,
            }
            digest = served.digest if served else self._digests[file]
            state = next(state for state, holds in states.items() if holds)
            yield Entry(printable(file.name), file.version, digest, state, problem, served)
        for file in listing.ignored:
            yield Entry(printable(file.name), printable(file.version), "", "ignored", _NO_VERSION)
