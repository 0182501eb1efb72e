"""Reading a log of any format."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from google.protobuf.message import DecodeError

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.logs.assembling import assemble
from robopg.logs.finding import logs_in, pairs_in, table_files
from robopg.logs.formats.detection import contents_of
from robopg.logs.joints import as_mapped, with_units
from robopg.logs.mapping import RANGE, JointColumns, LogMapping, MappingSource, load_mapping
from robopg.logs.matching import OneArm
from robopg.logs.naming import names_commands
from robopg.logs.plan import has_positions
from robopg.logs.recording import Recording
from robopg.logs.sheet import Contents, MalformedError, OtherJointsError, UnmappedError, listed
from robopg.meter import Meter, parts

Paths = str | Path | Iterable[str | Path]
LEFT_OUT = "Left out "
"""How the note on a file that is passed over begins. A folder's last log has those notes."""


def as_paths(paths: Paths) -> list[Path]:
    return list(map(Path, [paths] if isinstance(paths, str | Path) else paths))


def read_recordings(paths: Paths, mapping: MappingSource = None) -> list[Recording]:
    """Each path is a file, a dataset, or a folder of any of them."""
    return list(each_recording(paths, mapping))


def each_recording(paths: Paths, mapping: MappingSource = None) -> Iterator[Recording]:
    """As `read_recordings`, with only one or two in memory at a time."""
    return (recording for recording, _ in metered_recordings(paths, mapping, None))


def metered_recordings(
    paths: Paths, mapping: MappingSource, progress: Meter | None, work: float = 0.0, arm: Arm | None = None
) -> Iterator[tuple[Recording, Meter]]:
    """Each with a meter for the caller's work on it, which takes about `work` times as long as reading it.

    With `arm` they have its joints, and a folder's logs of other arms are left out.
    """
    mapping = load_mapping(mapping)
    if mapping.unit == RANGE and arm is None:
        raise InputError(f"The unit {RANGE} is measured along an arm's joints, so it needs an --arm.")
    found = [(path, _logs(path, mapping)) for path in as_paths(paths)]
    meters = iter(parts(progress, [1 for _, logs in found for _ in logs]))
    for path, logs in found:
        last, others, on_arm = None, list[UnmappedError](), arm and OneArm(arm, mapping)
        for read, whole in zip(logs, meters, strict=False):
            reading, working = parts(whole, [1, work])
            try:
                recording = on_arm(read(reading)) if on_arm else read(reading)
            except UnmappedError as error:  # kept with no traceback, which holds all that was read
                others.append(type(error)(str(error), error.offered))
                whole(1)
                continue
            reading(1)
            if last:
                yield last
            last = recording, working
        if last is None:
            wanted = listed(table_files(mapping)) if table_files(mapping) else "logs"
            none = InputError(f"{path} holds no {wanted}.")
            raise max(others, key=lambda error: isinstance(error, OtherJointsError), default=none)
        yield replace(last[0], notes=(*last[0].notes, *(f"{LEFT_OUT}{error!s:.300}" for error in others))), last[1]


def _logs(path: Path, mapping: LogMapping) -> list[Callable[[Meter], Recording]]:
    """What reads each log there."""
    logs = logs_in(path, mapping)
    pairs = {} if mapping.sources() else pairs_in(logs)
    commands = set(pairs.values())
    return [
        partial(_pair, log, pairs[log], mapping) if log in pairs else partial(_read, log, mapping, log == path)
        for log in logs
        if log not in commands
    ]


def _pair(measured: Path, commands: Path, mapping: LogMapping, progress: Meter) -> Recording:
    files = {"position": {"file": measured.name}, "command": {"file": commands.name}}
    paired = mapping.model_copy(update={name: JointColumns.model_validate(it) for name, it in files.items()})
    try:
        recording = _read(measured.parent, paired, False, progress)
    except InputError as error:
        recording = _read(measured, mapping, False, progress)
        return replace(recording, notes=(*recording.notes, f"{commands} was not taken as its commands. {error}"))
    note = f"{commands.name} was taken as the commands of {measured.name}."
    return replace(recording, notes=(note, *recording.notes), layout={**recording.layout, **files})


def _read(path: Path, mapping: LogMapping, alone: bool, progress: Meter) -> Recording:
    if not alone and path.is_file() and names_commands(path.stem):
        raise UnmappedError(f"{path}: it is named as commands alone. A mapping can pair it with measurements.")
    if mapping.unit == RANGE:  # which `on_arm` applies
        mapping = mapping.model_copy(update={"unit": None})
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
