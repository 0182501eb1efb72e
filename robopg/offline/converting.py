"""Any log as our MCAP, Parquet or CSV."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from robopg.errors import InputError
from robopg.logs import MappingSource, Recording
from robopg.logs.formats.samples import copy_messages, write_samples
from robopg.logs.mapping import load_mapping
from robopg.logs.opening import Paths, metered_recordings
from robopg.meter import Meter
from robopg.settings import Settings

_SUFFIXES = (".mcap", ".parquet", ".csv")


class Conversion(Settings):
    files: list[Path]
    rows: int
    """Of measured positions."""
    episodes: int
    cut_short: bool
    """Whether any source was."""
    notes: list[str]


def convert(log: Paths, out: str | Path, mapping: MappingSource = None, *, progress: Meter | None = None) -> Conversion:
    """`out`'s suffix is the format. Several logs give `NAME-1`, `NAME-2` and so on. No file is ever replaced."""
    out, mapping = Path(out), load_mapping(mapping)
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{out} must end in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}.")
    _refuse_if_there([out])
    written, rows, episodes, cut_short, notes = list[Path](), 0, 0, False, list[str]()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=out.parent) as scratch:  # nothing shows until all is written
            for recording, writing in metered_recordings(log, mapping, progress, work=3):
                written.append(Path(scratch, f"{out.stem}-{len(written) + 1}{out.suffix}"))
                _write(recording, written[-1], writing, verbatim=recording.arm is not None and not mapping.joints)
                rows += sum(len(run.position.time) for run in recording.runs)
                episodes, cut_short = episodes + len(recording.episodes), cut_short or recording.cut_short
                notes += recording.notes
            files = [out] if len(written) == 1 else [out.with_name(path.name) for path in written]
            _refuse_if_there(files)
            for path, file in zip(written, files, strict=True):
                path.rename(file)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from error
    return Conversion(files=files, rows=rows, episodes=episodes, cut_short=cut_short, notes=list(dict.fromkeys(notes)))


def _refuse_if_there(files: list[Path]) -> None:
    if there := next(filter(os.path.lexists, files), None):
        raise InputError(f"{there} exists: choose another --out.")


def _write(recording: Recording, path: Path, progress: Meter, verbatim: bool) -> None:
    with path.open("xb") as file:
        if path.suffix.lower() != ".mcap":
            from robopg.logs.formats.flat import write_table

            write_table(recording, file, as_csv=path.suffix.lower() == ".csv", progress=progress)
        elif verbatim:
            copy_messages(recording.path, file, progress)
        else:
            write_samples(recording, file, progress)
