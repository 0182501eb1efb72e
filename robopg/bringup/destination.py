"""Writing a calibration, a camera or a fit into the user's arm file."""

import os
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from robopg.arm import Arm, built_in_arms, load_arm
from robopg.errors import InputError
from robopg.files import read_file, write_file
from robopg.settings import merged


def changed(arm: Arm, changes: Mapping[str, Any]) -> Arm:
    return Arm.parse(merged(arm.model_dump(), changes), f"{arm.name}, as changed")


class Destination:
    """The arm file itself, or a new file that extends it. A bad choice is refused before anyone does any work."""

    def __init__(self, source: str | Path, out: str | Path | None) -> None:
        load_arm(source)
        built_in = built_in_arms()
        named = isinstance(source, str) and source.lower() in built_in
        self._source = source
        self.path = Path(out or (built_in[str(source).lower()] if named else source))
        self._file = self.path.resolve()
        if self._file.parent in {path.resolve().parent for path in built_in.values()}:
            raise InputError("Built-in arms are never changed. Name a file of your own, such as --out my.toml.")
        self._in_place = not named and self._file == Path(source).resolve()
        self._base = str(source) if named else f"./{os.path.relpath(Path(source).absolute(), self.path.parent)}"
        self._check_free()
        nearest = next(path for path in (self._file, *self._file.parents) if path.exists())
        if not os.access(nearest, os.W_OK) or not (self._in_place or nearest.is_dir()):
            raise InputError(f"Cannot write {self.path}: {nearest} is read-only, or not a folder.")

    def write(self, changes: Mapping[str, Any], *, anew: bool = False) -> None:
        """With `anew`, the file's tables of these names are replaced whole."""
        self._check_free()
        changed(load_arm(self._source), changes)
        if self._in_place:
            before = read_file(self._file, most_bytes=2**20).decode("utf-8-sig")
            mode = self._file.stat().st_mode
        else:
            before = tomlkit.dumps({"extends": self._base})
        document = tomlkit.parse(before)
        for name in changes if anew else ():
            document.pop(name, None)
        kept = {name: value for name, value in tomllib.loads(before).items() if not (anew and name in changes)}
        new = _lay_over(document, changes)
        newline = "\r\n" if "\r\n" in before else "\n"
        after = document.as_string() + f"\n{tomlkit.dumps(new)}".replace("\n", newline) * bool(new)
        if not _says(after, merged(kept, changes)):
            raise InputError(f"{self.path} is laid out in a way that cannot be updated. Set by hand: {changes}")
        write_file(self._file, after.encode())
        if self._in_place:
            self._file.chmod(mode)

    def _check_free(self) -> None:
        if not self._in_place and os.path.lexists(self.path):
            raise InputError(f"{self.path} exists. Choose another name or, to change it, give it as the arm too.")


def _lay_over(table: MutableMapping[str, Any], changes: Mapping[str, Any], inline: bool = False) -> dict[str, Any]:
    """Returns the new tables, for the end of the file: among dotted keys, tomlkit's would capture those below."""
    new = {}
    for key, value in changes.items():
        if not isinstance(value, Mapping) or (inline and key not in table):
            table[key] = value
        elif key not in table:
            new[key] = value
        elif below := _lay_over(table[key], value, inline or isinstance(table[key], InlineTable)):
            new[key] = below
    return new


def _says(text: str, values: Mapping[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == values
    except tomllib.TOMLDecodeError:
        return False
