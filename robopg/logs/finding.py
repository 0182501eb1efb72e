"""The logs in a folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from robopg.errors import InputError
from robopg.logs.mapping import LogMapping
from robopg.logs.naming import names_commands, names_measurements

TABLES = (".csv", ".tsv", ".txt", ".dat", ".parquet", ".pq", ".npz", ".npy")
_BAGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def natural(path: Path) -> list[str]:
    """A key by which `run_2` comes before `run_10`."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def is_lerobot(folder: Path) -> bool:
    return (folder / "meta/info.json").is_file()


def bag_files(folder: Path) -> list[Path]:
    """The parts of a ROS 2 bag, if the folder is one. A crash leaves no metadata.yaml, but they are named for it."""
    files = sorted((file for file in folder.iterdir() if file.name.endswith(_BAGS)), key=natural)
    files = [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]
    numbers = [found[1] for file in files if (found := re.match(rf"{re.escape(folder.name)}_(\d+)\.", file.name))]
    in_order = numbers == [str(number) for number in range(len(files))]
    return files if in_order or (folder / "metadata.yaml").is_file() else []


def table_files(mapping: LogMapping) -> list[str]:
    """Those that the mapping names."""
    names = [name for source in mapping.sources().values() for name in (source.file, source.time_file) if name]
    return list(dict.fromkeys(names))


def pairs_in(logs: Iterable[Path]) -> dict[Path, Path]:
    """The table of measurements, with that of commands, in each folder that has just one named as each."""
    named = defaultdict[Path, tuple[list[Path], list[Path]]](lambda: ([], []))
    for log in logs:
        if log.suffix.lower() in TABLES:
            for files, says in zip(named[log.parent], (names_measurements, names_commands), strict=True):
                files += [log] * says(log.stem)
    return {measured[0]: sent[0] for measured, sent in named.values() if len(measured) == len(sent) == 1}


def logs_in(path: Path, mapping: LogMapping) -> list[Path]:
    """`path` itself if it is one, or else what may be one, to any depth."""
    try:
        return list(_search(path, mapping, ()))
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}.") from error


def _search(path: Path, mapping: LogMapping, above: tuple[Path, ...]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.resolve() not in above:
        named = table_files(mapping)
        if any((path / name).is_file() for name in named) if named else is_lerobot(path) or bag_files(path):
            yield path
            return
        for child in sorted(path.iterdir(), key=natural):
            is_log = not named and child.name.lower().endswith((*TABLES, *_BAGS, ".bag", ".bag.active"))
            if not child.name.startswith(".") and (child.is_dir() or (is_log and child.is_file())):
                yield from _search(child, mapping, (*above, path.resolve()))
