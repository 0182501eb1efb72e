"""Reading a log of any format."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from google.protobuf.message import DecodeError

from robopg.errors import InputError
from robopg.logs.assembling import assemble
from robopg.logs.finding import logs_in, table_files
from robopg.logs.formats.detection import contents_of
from robopg.logs.joints import as_mapped, with_units
from robopg.logs.mapping import LogMapping, MappingSource, load_mapping
from robopg.logs.naming import names_commands
from robopg.logs.plan import has_positions
from robopg.logs.recording import Recording
from robopg.logs.sheet import Contents, MalformedError, UnmappedError, listed
from robopg.meter import Meter, parts

Paths = str | Path | Iterable[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return list(map(Path, [paths] if isinstance(paths, str | Path) else paths))


def read_recordings(paths: Paths, mapping: MappingSource = None) -> list[Recording]:
    """Each path is a file, a dataset, or a folder of any of them."""
    return list(each_recording(paths, mapping))


def each_recording(paths: Paths, mapping: MappingSource = None) -> Iterator[Recording]:
    """As `read_recordings`, with only one or two in memory at a time."""
    return (recording for recording, _ in metered_recordings(paths, mapping, None))


def metered_recordings(
    paths: Paths, mapping: MappingSource, progress: Meter | None, work: float = 0.0
) -> Iterator[tuple[Recording, Meter]]:
    """Each with a meter for the caller's work on it, which takes about `work` times as long as reading it."""
    mapping = load_mapping(mapping)
    found = [(path, logs_in(path, mapping)) for path in as_paths(paths)]
    meters = iter(parts(progress, [1 for _, logs in found for _ in logs]))
    for path, logs in found:
        last, others = None, list[UnmappedError]()
        for log, whole in zip(logs, meters, strict=False):
            reading, working = parts(whole, [1, work])
            try:
                if log != path and log.is_file() and names_commands(log.stem):
                    raise UnmappedError(
                        f"{log}: it is named as commands alone. A mapping can pair it with measurements."
                    )
                recording = _read(log, mapping, log == path, reading)
            except UnmappedError as error:
                others.append(error.with_traceback(None))  # which would keep all that was read
                whole(1)
                continue
            reading(1)
            if last:
                yield last
            last = recording, working
        if last is None:
            wanted = listed(table_files(mapping)) if table_files(mapping) else "logs"
            raise others[0] if others else InputError(f"{path} holds no {wanted}.")
        yield replace(last[0], notes=(*last[0].notes, *(f"Left out {error!s:.300}" for error in others))), last[1]


def _read(path: Path, mapping: LogMapping, alone: bool, progress: Meter) -> Recording:
    try:
        found = contents_of(path, mapping, progress)
        if isinstance(found, Recording) and not found.si:
            return with_units(found, mapping)
        return as_mapped(assemble(path, found, mapping, alone) if isinstance(found, Contents) else found, mapping)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise UnmappedError(
            f"{path} is no log of a known format, or its text is not UTF-8: save it as that."
        ) from error
    except (DecodeError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: one of its messages cannot be decoded.") from error
    except InputError as error:
        if not str(error).startswith(str(path)):
            error.args = (f"{path}: {error}",)
        if isinstance(error, MalformedError) and not alone and not has_positions(error.names, mapping):
            raise UnmappedError(str(error)) from error  # so someone's notes do not stop their folder
        raise
