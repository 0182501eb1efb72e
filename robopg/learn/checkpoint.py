"""The checkpoint: one safetensors file with all that a run needs to go on, and all that an export needs."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from robopg.errors import InputError, RobopgError
from robopg.learn.header import Header

if TYPE_CHECKING:
    from robopg.learn.agent import Agent

FILE_NAME = "checkpoint.safetensors"
Arrays = dict[str, NDArray[Any]]


def weights_of(agent: "Agent") -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in agent.weights.items()}


def restore_weights(agent: "Agent", arrays: Arrays) -> None:
    if {name: array.shape for name, array in arrays.items()} != {name: t.shape for name, t in agent.weights.items()}:
        raise InputError("The checkpoint is damaged: its weights do not fit its settings.")
    for name, tensor in agent.weights.items():
        tensor.copy_(tensor.new_tensor(arrays[name]))


def _checksum(array: NDArray[Any]) -> str:
    return f"{zlib.crc32(array.reshape(-1).data):08x}"


def save(folder: Path, header: Header, groups: Mapping[str, Arrays]) -> None:
    """The groups are `latest` and `best` (weights), `buffer`, and `probe` (observations to check an export on)."""
    arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
    partial = folder / f"{FILE_NAME}.partial"
    try:
        save_file(
            arrays, partial, {"robopg": header.model_dump_json()} | {name: _checksum(a) for name, a in arrays.items()}
        )
        partial.chmod(folder.stat().st_mode & 0o666)  # safetensors makes it private
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on half a file
        partial.replace(folder / FILE_NAME)
    except (OSError, SafetensorError) as error:
        partial.unlink(missing_ok=True)
        raise RobopgError(f"Cannot write {folder / FILE_NAME}: {error}") from error


def load(folder: Path, *groups: str) -> tuple[Header, list[Arrays]]:
    """`folder` is a run's folder, or the checkpoint itself."""
    path = folder if folder.is_file() else folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} is not a training run: it has no {FILE_NAME}.")
    try:
        with safe_open(path, "numpy") as file:
            notes = file.metadata() or {}
            header = Header.parse_json(notes.get("robopg", ""), path)
            found: dict[str, Arrays] = {group: {} for group in groups}
            for key in notes:
                group, _, name = key.partition("/")
                if group in found:
                    found[group][name] = file.get_tensor(key)
                    if _checksum(found[group][name]) != notes[key]:
                        raise InputError(f"{path} is damaged: the checksum of {key} is wrong.")
            return header, list(found.values())
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
