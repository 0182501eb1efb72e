"""NumPy's .npz and .npy files. Pickled arrays are never loaded."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from robopg.errors import InputError
from robopg.logs.naming import meaning, says_commanded
from robopg.logs.sheet import WIDEST, Contents, Numbers, Sheet, spread
from robopg.logs.unpacking import Allowance

_MEMBER = struct.Struct("<8xH4xIIIHH")
_MOST_JOINTS = 64


def read_numpy(path: Path) -> Contents:
    contents = Contents("NumPy", [])
    try:
        arrays = dict(_arrays(path, contents))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError, TokenError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError("it is damaged: an array in it cannot be read. Copy it again.") from error
    for name, array in list(arrays.items()):
        arrays |= {f"{name}/{part}".lstrip("/"): array[part] for part in array.dtype.names or ()}
    arrays = _in_rows(arrays, contents.notes)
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
                and (array.shape[1] in lengths or array.shape[1] > _MOST_JOINTS)
            ):
                array = array.T
            if array.ndim == 1 or array.shape[1] <= WIDEST:
                sheets.setdefault(len(array), Sheet({})).columns |= _columns(name, array)
    contents.sheets = list(sheets.values())
    return contents


def _in_rows(arrays: dict[str, Numbers], notes: list[str]) -> dict[str, Numbers]:
    """As learning code saves them: with no action for the last state, or as (episodes, steps, joints)."""
    numbers = {name: array for name, array in arrays.items() if array.dtype.kind in "fiub" and array.size > 1}
    states = [array for name, array in numbers.items() if (told := meaning(name)).signal == "position" and told.words]
    if (state := min(states, key=np.ndim, default=None)) is None or state.ndim < 2:
        return arrays
    *episodes, steps, joints = state.shape
    for name, array in numbers.items():
        if says_commanded(name) and array.shape[: state.ndim - 1] == (*episodes, steps - 1) and steps > joints:
            notes.append(f"{name!r} is one row short, and was taken to lack the last.")
            more = [(0, int(axis == len(episodes))) for axis in range(array.ndim)]
            numbers[name] = np.pad(array.astype(np.float64), more, constant_values=np.nan)
    if len(episodes) == 1 and min(steps, joints) > 1:
        notes.append(f"Arrays were taken to be {episodes[0]} episodes of {steps} steps.")
        for name, array in numbers.items():
            if array.shape[:2] == (*episodes, steps):
                numbers[name] = array.reshape(-1, *array.shape[2:])
            elif array.shape == (steps,):
                numbers[name] = np.tile(array, episodes)
        numbers["episode"] = np.arange(episodes[0]).repeat(steps)
    return arrays | numbers


def _columns(name: str, array: Numbers) -> dict[str, Numbers]:
    if not name:
        return {str(index + 1): column for index, column in enumerate(array.reshape(len(array), -1).T)}
    return {name: array} if array.ndim == 1 else spread(name, array)


def _arrays(path: Path, contents: Contents) -> Iterator[tuple[str, Numbers]]:
    allowance = Allowance(path)
    for name, file in _members(path, allowance, contents):
        old = npy.read_magic(file) == (1, 0)
        shape, by_column, dtype = npy.read_array_header_1_0(file) if old else npy.read_array_header_2_0(file)
        if dtype.hasobject:
            contents.notes.append(f"{name or 'The array'} is pickled, so it was left out: loading it could run code.")
        elif _is_no_picture(shape) and min(shape, default=1) > 0:
            allowance.spend(prod(shape) * max(dtype.itemsize, 8))
            data = file.read(size := prod(shape) * dtype.itemsize)
            if len(data) < size and shape and not by_column and not name:  # the rows before a cut
                contents.cut_short, shape = True, (len(data) * shape[0] // size, *shape[1:])
            yield name, np.frombuffer(data, dtype, prod(shape)).reshape(shape, order="F" if by_column else "C")


def _is_no_picture(shape: tuple[int, ...]) -> bool:
    return sum(size > 1 for size in shape) <= 2 or (len(shape) == 3 and shape[2] <= _MOST_JOINTS)


def _members(path: Path, allowance: Allowance, contents: Contents) -> Iterator[tuple[str, IO[bytes]]]:
    with path.open("rb") as whole:
        if whole.peek(6).startswith(npy.MAGIC_PREFIX):
            yield "", whole
        elif zipfile.is_zipfile(whole):
            with zipfile.ZipFile(whole) as archive:
                for member in filter(lambda name: name.endswith(".npy"), archive.namelist()):
                    with archive.open(member) as file:
                        yield member.removesuffix(".npy"), file
        else:
            contents.cut_short = True
            yield from _before_the_cut(whole, allowance)


def _before_the_cut(file: IO[bytes], allowance: Allowance) -> Iterator[tuple[str, IO[bytes]]]:
    """The whole members of a zip file that has lost its index."""
    file.seek(0)
    while len(head := file.read(_MEMBER.size)) == _MEMBER.size and head.startswith(b"PK\x03\x04"):
        deflated, checksum, packed, size, letters, more = _MEMBER.unpack(head)
        name, extra = file.read(letters).decode(), file.read(more)
        if packed == 0xFFFFFFFF:
            size, packed = (int.from_bytes(extra[at : at + 8], "little") for at in (4, 12))
        allowance.spend(max(size, packed))
        data = file.read(packed)
        data = zlib.decompressobj(-15).decompress(data, size + 1) if deflated else data
        if not size or zlib.crc32(data) != checksum:
            return
        yield name.removesuffix(".npy"), io.BytesIO(data)
