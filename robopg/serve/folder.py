"""A folder of policies: NAME.onnx, or NAME/VERSION.onnx with NAME/VERSION.withdrawn beside one that was rolled back."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from robopg.errors import InputError, RobopgError

PLAIN = "0"
"""The version of a NAME.onnx."""
MOST_FILES = 2000
_VERSION = re.compile(r"v?\d{1,20}(\.\d{1,20})*", re.ASCII | re.IGNORECASE)
_SUFFIX, _WITHDRAWN = ".onnx", ".withdrawn"


class PolicyFile(NamedTuple):
    name: str
    version: str
    path: Path
    stamp: tuple[int, ...] = ()
    """It changes whenever the file does."""


class Listing(NamedTuple):
    versions: dict[str, list[PolicyFile]]
    """By name, and newest first."""
    withdrawn: set[Path]
    ignored: list[PolicyFile]
    """ONNX files whose names give no version."""

    @property
    def files(self) -> set[PolicyFile]:
        return {file for files in self.versions.values() for file in files}


def numbers(version: str) -> tuple[int, ...] | None:
    """Versions are in the order of these: 2 comes before 10, and v2 is 2."""
    return tuple(map(int, version.lstrip("vV").split("."))) if _VERSION.fullmatch(version) else None


def lone(file: Path) -> Listing:
    """With no stamp, it is served as it was at the start."""
    return Listing({file.stem: [PolicyFile(file.stem, PLAIN, file)]}, set(), [])


def scan(source: Path) -> Listing:
    listing = Listing({}, set(), [])
    try:
        for count, (name, version, entry) in enumerate(_entries(source)):
            if count >= MOST_FILES:
                raise InputError(f"{source} holds over {MOST_FILES:,} policy files. Move some old ones away.")
            with suppress(FileNotFoundError):
                _enter(listing, name, version, entry)
    except OSError as error:
        raise InputError(f"{error.filename or source}: {error.strerror}.") from error
    for files in listing.versions.values():
        files.sort(key=lambda file: (numbers(file.version), len(file.path.parts), file.version), reverse=True)
    return listing


def stated_digest(path: Path) -> str:
    """What a policy file ends in, unchecked. Empty if that is no digest."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-64, os.SEEK_END)
        if re.fullmatch(rb"[0-9a-f]{64}", end := file.read(64)):
            return end.decode()
    return ""


def withdraw(later: Iterable[PolicyFile], wanted: PolicyFile) -> None:
    """Leave `wanted` as the newest. `later` is oldest first, so that no replica takes one between on the way."""
    try:
        if (mark := wanted.path.with_suffix(_WITHDRAWN)).exists():
            mark.unlink(missing_ok=True)
        for file in later:
            if not (mark := file.path.with_suffix(_WITHDRAWN)).exists():
                mark.touch()
    except OSError as error:
        raise RobopgError(
            f"A rollback is kept in the server's folder, and it cannot write {error.filename}: {error.strerror}. "
            "Let it write there, or remove the later versions' files yourself."
        ) from error


def _entries(source: Path) -> Iterator[tuple[str, str, os.DirEntry[str]]]:
    for entry in _visible(source):
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112 (the others raise on a bad link)
            with suppress(PermissionError, FileNotFoundError):  # lost+found, or a folder that has just gone
                found = [each for each in _visible(entry.path) if each.name.endswith(_SUFFIX)]
                yield from ((entry.name, each.name.removesuffix(_SUFFIX), each) for each in found)
        elif entry.name.endswith(_SUFFIX):
            yield entry.name.removesuffix(_SUFFIX), PLAIN, entry


def _visible(folder: str | Path) -> list[os.DirEntry[str]]:
    """rsync, macOS and Kubernetes keep their own things under names that start with a dot."""
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith(".")]


def _enter(listing: Listing, name: str, version: str, entry: os.DirEntry[str]) -> None:
    try:
        if not entry.is_file():
            return
        about = entry.stat()
    except OSError:  # a link that cannot be followed: loading it says why
        about = entry.stat(follow_symlinks=False)
    path = Path(entry.path)
    file = PolicyFile(name, version, path, (about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns))
    if numbers(version) is None or not name.isprintable():
        listing.ignored.append(file)
        return
    listing.versions.setdefault(name, []).append(file)
    if path.with_suffix(_WITHDRAWN).exists():
        listing.withdrawn.add(path)
