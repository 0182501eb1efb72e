"""Reading and writing whole files."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from robopg.errors import InputError


def read_file(path: Path, *, most_bytes: int) -> bytes:
    try:
        if fits := path.stat().st_size <= most_bytes:
            with path.open("rb") as file:
                data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if not fits or len(data) > most_bytes:
        raise InputError(f"{path}: larger than the limit of {most_bytes / 2**20:g} MiB for this kind of file.")
    return data


def write_file(path: Path, data: bytes) -> None:
    """Replace `path` in one step: a reader, or a crash, finds the old file or the new one, never a part."""
    partial = path.with_name(path.name + ".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:  # Ctrl-C too
        with suppress(OSError):
            partial.unlink()


@contextmanager
def claimed(out: Path, job: str) -> Iterator[None]:
    """Makes the folder, and keeps every other claim off it. The system lets go of it if the process is killed."""
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            folder = os.open(out, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"Another {job} is using {out}. Choose another folder.") from error
        except OSError as error:
            raise InputError(f"Cannot write in {out}: {error.strerror}.") from error
        yield


def check_writable(path: Path) -> None:
    """Before long work whose result `write_file` is to put there."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
