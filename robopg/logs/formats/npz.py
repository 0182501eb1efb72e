"""NumPy's .npz and .npy files. Pickled arrays are never loaded."""

import zipfile
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from robopg.errors import InputError
from robopg.logs.sheet import Contents, Numbers, Sheet, spread
from robopg.logs.unpacking import Allowance

_WIDEST = 1024


def read_numpy(path: Path) -> Contents:
    contents = Contents("NumPy", [])
    try:
        arrays = dict(_arrays(path, contents))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError("it is damaged, or was cut short. NumPy writes a file all at once: save it again.") from error
    for name, array in list(arrays.items()):
        arrays |= {f"{name}/{part}".lstrip("/"): array[part] for part in array.dtype.names or ()}
    lengths = {len(array) for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "fiu"}
    sheets: dict[int, Sheet] = {}
    for name, array in arrays.items():
        if array.dtype.kind in "US" and name in ("names", "joint_names", "joints"):
            contents.names = tuple(array.astype(str).ravel().tolist())
        elif array.dtype.kind not in "fiub" or not array.size:
            continue
        elif array.size == 1 and name in ("dt", "fps", "rate", "hz", "frequency") and 0 < array.item() < np.inf:
            contents.rate = 1 / array.item() if name == "dt" else float(array.item())
        elif (array := array.squeeze()).ndim in (1, 2):
            if (
                array.ndim == 2
                and array.shape[0] < array.shape[1]
                and (array.shape[1] in lengths or array.shape[1] > 64)
            ):
                array = array.T
            if array.ndim == 1 or array.shape[1] <= _WIDEST:
                sheets.setdefault(len(array), Sheet({})).columns |= _columns(name, array)
    contents.sheets = list(sheets.values())
    return contents


def _columns(name: str, array: Numbers) -> dict[str, Numbers]:
    if not name:
        return {str(index + 1): column for index, column in enumerate(array.reshape(len(array), -1).T)}
    return {name: array} if array.ndim == 1 else spread(name, array)


def _arrays(path: Path, contents: Contents) -> Iterator[tuple[str, Numbers]]:
    allowance = Allowance(path)

    def read(name: str, file: IO[bytes]) -> Iterator[tuple[str, Numbers]]:
        old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = npy.read_array_header_1_0(file) if old else npy.read_array_header_2_0(file)
        if dtype.hasobject:
            contents.notes.append(f"{name or 'The array'} is pickled, so it was left out: loading it could run code.")
        elif sum(size > 1 for size in shape) <= 2:
            allowance.spend(prod(shape) * max(dtype.itemsize, 8))
            file.seek(0)
            yield name, npy.read_array(file, allow_pickle=False)

    with path.open("rb") as whole:
        if whole.peek(6).startswith(npy.MAGIC_PREFIX):
            yield from read("", whole)
            return
        with zipfile.ZipFile(whole) as archive:
            for member in archive.namelist():
                if member.endswith(".npy"):
                    with archive.open(member) as file:
                        yield from read(member.removesuffix(".npy"), file)
