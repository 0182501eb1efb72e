"""LeRobot datasets, v2 and v3."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, PositiveFloat, ValidationError

from robopg.errors import InputError
from robopg.files import read_file
from robopg.logs.formats.arrow import CutError, parquet_columns, sheet_of
from robopg.logs.sheet import Contents, Sheet, listed
from robopg.meter import Meter

_PLACE = re.compile(r"\{(\w+)(?::(0\dd))?\}")


class _Feature(BaseModel):
    dtype: str = ""
    names: list[Any] | dict[str, Any] | None = None


class _Info(BaseModel, allow_inf_nan=False):
    codebase_version: str
    fps: PositiveFloat
    data_path: str
    chunks_size: int = 1000
    total_frames: int = 0
    features: dict[str, _Feature]


def read_lerobot(folder: Path, progress: Meter) -> Contents:
    try:
        info = _Info.model_validate_json(read_file(folder / "meta/info.json", most_bytes=2**24).decode("utf-8-sig"))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"meta/info.json: {listed(problem['loc'])}: {problem['msg']}.") from error
    if not info.codebase_version.startswith(("v2.", "v3.")):
        raise InputError(f"it is a LeRobot dataset of version {info.codebase_version!r:.20}, not v2 or v3.")
    contents = Contents(f"LeRobot {info.codebase_version}", [], rate=info.fps)
    parts = {key: names for key, feature in info.features.items() if (names := _names(feature.names))}
    sheets, files = [], _files(folder, info, contents)
    for number, file in enumerate(files):
        progress(number / len(files))
        try:
            sheet = sheet_of(parquet_columns(file), parts)
        except CutError:
            contents.cut_short = True
            contents.notes.append(f"{file.relative_to(folder)} is missing or was never finished, and was left out.")
            continue
        sheet.columns.setdefault("episode_index", np.full(sheet.rows, number))
        if "timestamp" not in sheet.columns and "frame_index" in sheet.columns:
            sheet.columns["timestamp"] = sheet["frame_index"] / info.fps
        sheets += [sheet] if sheet.rows else []
    if not sheets:
        raise InputError("none of its data files can be read: they are missing, or were never finished.")
    contents.sheets = [_joined(sheets)]
    if (rows := contents.sheets[0].rows) < info.total_frames:
        contents.cut_short = True
        contents.notes.append(f"meta/info.json counts {info.total_frames} frames, and {rows} were found.")
    return contents


def _names(names: Any) -> list[str] | None:
    """They come as a list, as lists under a heading, or as each name with its index."""
    if isinstance(names, dict):
        indexed = all(isinstance(value, int) for value in names.values())
        names = sorted(names, key=names.__getitem__) if indexed else list(names.values())
    flat = [str(name) for item in names or () for name in (item if isinstance(item, list) else [item])]
    return flat if len(flat) > 1 else None  # a single name is often that of the axis


def _files(folder: Path, info: _Info, contents: Contents) -> list[Path]:
    """Those that the list of episodes names, since other files may lie among them."""
    try:
        if info.codebase_version.startswith("v2."):
            lines = read_file(folder / "meta/episodes.jsonl", most_bytes=2**28).decode("utf-8-sig").splitlines()
            episodes = [int(json.loads(line)["episode_index"]) for line in lines if line.strip()]
            places = [(episode // max(info.chunks_size, 1), episode) for episode in episodes]
        else:
            keys = ("data/chunk_index", "data/file_index")
            lists = [dict(parquet_columns(file, keys)) for file in sorted(folder.glob("meta/episodes/*/*.parquet"))]
            places = [place for it in lists for place in zip(*(it[key].to_pylist() for key in keys), strict=True)]
        files = [_filled_in(info.data_path, chunk, index) for chunk, index in dict.fromkeys(places)]
    except (ValueError, KeyError, TypeError):
        files = []
    if Path(info.data_path).is_absolute() or ".." in Path(info.data_path).parts or "**" in info.data_path:
        raise InputError(f"its data_path, {info.data_path!r:.80}, leads out of the dataset.")
    if files:
        return [folder / file for file in files]
    contents.cut_short = True
    contents.notes.append("Its list of episodes is missing or unfinished, so every data file was read.")
    return sorted(folder.glob(_PLACE.sub("*", info.data_path)))


def _filled_in(template: str, chunk: int, index: int) -> str:
    return _PLACE.sub(lambda place: format(chunk if "chunk" in place[1] else index, place[2] or ""), template)


def _joined(sheets: list[Sheet]) -> Sheet:
    whole, rows = Sheet({}), [sheet.rows for sheet in sheets]
    for name in list(dict.fromkeys(name for sheet in sheets for name in sheet.columns)):
        pieces = [
            it.columns.pop(name) if name in it.columns else np.full(n, np.nan)
            for it, n in zip(sheets, rows, strict=True)
        ]
        whole.columns[name] = np.concatenate(pieces)
    for sheet in sheets:
        whole.faults |= sheet.faults
        whole.texts |= sheet.texts
    return whole
