"""Reading a log of any format."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from google.protobuf.message import DecodeError
from mcap.writer import MCAP0_MAGIC

from robopg.errors import InputError
from robopg.logs.assembling import assemble
from robopg.logs.container import McapFile
from robopg.logs.finding import bag_files, is_lerobot, logs_in, table_files
from robopg.logs.formats.drive import read_drive
from robopg.logs.formats.samples import read_samples
from robopg.logs.joints import kept, with_joints, with_units
from robopg.logs.layout import SOURCE, TOPICS
from robopg.logs.mapping import LogMapping, MappingSource, load_mapping
from robopg.logs.naming import names_commands
from robopg.logs.reader import read_setup
from robopg.logs.recording import Recording
from robopg.logs.sheet import Contents, Sheet, UnmappedError, listed
from robopg.logs.unpacking import ZSTD_MAGIC
from robopg.wire.generated.log_pb2 import LogSetup, LogSource

Paths = str | Path | Iterable[str | Path]


def read_recordings(paths: Paths, mapping: MappingSource = None) -> list[Recording]:
    """Each path is a file, a dataset, or a folder of any of them."""
    return list(each_recording(paths, mapping))


def each_recording(paths: Paths, mapping: MappingSource = None) -> Iterator[Recording]:
    """As `read_recordings`, with only one or two in memory at a time."""
    mapping = load_mapping(mapping)
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        try:
            logs = list(logs_in(path, mapping))
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror}.") from error
        last, others = None, dict[Path, UnmappedError]()
        for log in logs:
            try:
                if log != path and log.is_file() and names_commands(log.stem):
                    raise UnmappedError(
                        f"{log}: it is named as commands alone. A mapping can pair it with measurements."
                    )
                recording = _read(log, mapping, alone=log == path)
            except UnmappedError as error:
                others[log] = error
                continue
            if last:
                yield last
            last = recording
        if last is None:
            wanted = listed(table_files(mapping)) if table_files(mapping) else "logs"
            raise next(iter(others.values()), InputError(f"{path} holds no {wanted}."))
        yield replace(last, notes=(*last.notes, *(f"Left out {error!s:.300}" for error in others.values())))


def _read(path: Path, mapping: LogMapping, alone: bool) -> Recording:
    try:
        found = _in_folder(path, mapping) if path.is_dir() else _in_file(path, mapping)
        if isinstance(found, Recording) and not found.si:
            return with_units(found, mapping)
        recording = assemble(path, found, mapping, alone) if isinstance(found, Contents) else found
        return with_joints(recording, kept(recording.joints, mapping)) if mapping.joints else recording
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
        raise


def _in_folder(folder: Path, mapping: LogMapping) -> Contents:
    if files := table_files(mapping):
        return _tables(folder, files, mapping)
    if is_lerobot(folder):
        from robopg.logs.formats.lerobot import read_lerobot

        return read_lerobot(folder)
    from robopg.logs.formats.ros import read_bag

    contents = read_bag(bag_files(folder), mapping)
    contents.cut_short |= not (folder / "metadata.yaml").exists()
    return contents


def _in_file(path: Path, mapping: LogMapping) -> Contents | Recording:
    if files := table_files(mapping):
        raise InputError(f"the mapping reads {listed(files)}, so the log is the folder that has them.")
    with path.open("rb") as file:
        start = file.peek(16)
        if start.startswith(MCAP0_MAGIC) and (ours := _ours(path, McapFile(file, path))):
            return ours
    if start.startswith((MCAP0_MAGIC, b"#ROSBAG", b"SQLite format 3", ZSTD_MAGIC)):
        from robopg.logs.formats.ros import read_bag

        return read_bag([path], mapping)
    return _table(path, mapping)


def _ours(path: Path, file: McapFile) -> Recording | None:
    batches = (batch for batch in file.batches() if len(batch.start))
    if (first := next(batches, None)) is None:
        raise UnmappedError("it has no messages." if file.finished else "it was cut short before its first message.")
    topic, data = file.channels[first.channel[0]].topic, next(first.messages())
    if topic == TOPICS[LogSetup]:
        return read_drive(path, file, read_setup(iter([(topic, data)]), True, path), chain([first], batches))
    return read_samples(path, file, LogSource.FromString(data), chain([first], batches)) if topic == SOURCE else None


def _table(path: Path, mapping: LogMapping) -> Contents:
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise UnmappedError("it is empty.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the log: run git lfs pull.")
    if start.startswith((b"PK\x03\x04", b"\x93NUMPY")):
        from robopg.logs.formats.npz import read_numpy

        return read_numpy(path)
    if start.startswith(b"PAR1"):
        from robopg.logs.formats.arrow import read_parquet

        return read_parquet(path)
    from robopg.logs.formats.text import read_text

    return read_text(path, mapping.header_line)


def _tables(folder: Path, files: list[str], mapping: LogMapping) -> Contents:
    """A log that is several files."""
    whole, sources = Contents("folder of tables", []), mapping.sources()
    if lacking := [name for name in ("position", *sources) if name not in sources or sources[name].file is None]:
        raise InputError(f"the log is a folder of tables, so the mapping must give the file of {lacking[0]}.")
    widths = {source.file: source.width for source in sources.values() if source.width}
    for name in files:
        try:
            contents = _table(folder / name, mapping)
        except InputError as error:
            raise InputError(f"{folder / name}: {error}") from error
        for sheet in contents.sheets:
            if width := widths.get(name):
                if len(sheet.columns) != 1:
                    raise InputError(f"{name} has {len(sheet.columns)} columns, and a width is for a file with one.")
                numbers = sheet[next(iter(sheet.columns))]
                contents.cut_short |= len(numbers) % width > 0
                sheet = Sheet({str(at + 1): numbers[at::width][: len(numbers) // width] for at in range(width)})
            whole.sheets.append(replace(sheet, file=name))
        whole.cut_short |= contents.cut_short
        whole.notes += contents.notes
    return whole
