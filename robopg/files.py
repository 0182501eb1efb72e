"""Reading and writing whole files."""

from pathlib import Path

from robopg.errors import InputError


def read_file(path: Path, *, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if len(data) > most_bytes:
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
        if partial.is_file():
            partial.unlink()
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
