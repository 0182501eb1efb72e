"""Which reader a file or a folder needs. A file goes by its first bytes."""

from dataclasses import replace
from pathlib import Path

from mcap.writer import MCAP0_MAGIC

from robopg.errors import InputError
from robopg.logs.container import McapFile
from robopg.logs.finding import bag_files, is_lerobot, table_files
from robopg.logs.formats.drive import read_drive
from robopg.logs.formats.samples import read_samples
from robopg.logs.layout import SOURCE, TOPICS
from robopg.logs.mapping import LogMapping
from robopg.logs.reader import read_setup
from robopg.logs.recording import Recording
from robopg.logs.sheet import Contents, Sheet, UnmappedError, listed
from robopg.logs.unpacking import ZSTD_MAGIC
from robopg.meter import Meter, parts
from robopg.wire.generated.log_pb2 import LogSetup, LogSource


def contents_of(path: Path, mapping: LogMapping, progress: Meter) -> Contents | Recording:
    """Our own files are recordings as they stand. Others' columns have yet to be given a meaning."""
    return (_in_folder if path.is_dir() else _in_file)(path, mapping, progress)


def _in_folder(folder: Path, mapping: LogMapping, progress: Meter) -> Contents:
    if files := table_files(mapping):
        return _tables(folder, files, mapping, progress)
    if is_lerobot(folder):
        from robopg.logs.formats.lerobot import read_lerobot

        return read_lerobot(folder, progress)
    from robopg.logs.formats.ros import read_bag

    contents = read_bag(bag_files(folder), mapping, progress)
    contents.cut_short |= not (folder / "metadata.yaml").exists()
    return contents


def _in_file(path: Path, mapping: LogMapping, progress: Meter) -> Contents | Recording:
    if files := table_files(mapping):
        raise InputError(f"the mapping reads {listed(files)}, so the log is the folder that has them.")
    with path.open("rb") as file:
        start = file.peek(16)
        if start.startswith(MCAP0_MAGIC) and (ours := _ours(path, McapFile(file, path, progress))):
            return ours
    if start.startswith((MCAP0_MAGIC, b"#ROSBAG", b"SQLite format 3", ZSTD_MAGIC)):
        from robopg.logs.formats.ros import read_bag

        return read_bag([path], mapping, progress)
    return _table(path, mapping, progress)


def _ours(path: Path, file: McapFile) -> Recording | None:
    topic, data, batches = file.begin()
    if topic is None:
        raise UnmappedError("it has no messages." if file.finished else "it was cut short before its first message.")
    if topic == TOPICS[LogSetup]:
        return read_drive(path, file, read_setup(data, path), batches)
    return read_samples(path, file, LogSource.FromString(data), batches) if topic == SOURCE else None


def _table(path: Path, mapping: LogMapping, progress: Meter) -> Contents:
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise UnmappedError("it is empty.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the log: run git lfs pull.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods") and start.startswith((b"PK", b"\xd0\xcf")):
        raise InputError("it is a spreadsheet: save its table as CSV in UTF-8.")
    if start.startswith((b"PK\x03\x04", b"\x93NUMPY")):
        from robopg.logs.formats.npz import read_numpy

        return read_numpy(path)
    if start.startswith(b"PAR1"):
        from robopg.logs.formats.arrow import read_parquet

        return read_parquet(path, progress)
    from robopg.logs.formats.text import read_text

    return read_text(path, mapping.header_line, progress)


def _tables(folder: Path, files: list[str], mapping: LogMapping, progress: Meter) -> Contents:
    """A log that is several files."""
    whole, sources = Contents("folder of tables", []), mapping.sources()
    if lacking := [name for name in ("position", *sources) if name not in sources or sources[name].file is None]:
        raise InputError(f"the log is a folder of tables, so the mapping must give the file of {lacking[0]}.")
    widths = {source.file: source.width for source in sources.values() if source.width}
    for name, share in zip(files, parts(progress, [1] * len(files)), strict=True):
        try:
            contents = _table(folder / name, mapping, share)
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
