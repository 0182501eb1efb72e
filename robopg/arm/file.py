"""Finding and reading arm files."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from robopg.arm.geometry import BASE, FLOOR
from robopg.arm.model import Arm
from robopg.arm.scene import TABLE
from robopg.errors import InputError
from robopg.settings import merged, read_toml, suggestion

ArmSource = Arm | str | Path
"""A built-in name, the path of an arm file, or an arm that is already loaded."""


def built_in_arms() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("robopg_sim"))).glob("arms/*.toml"))}


def load_arm(source: ArmSource) -> Arm:
    if isinstance(source, Arm):
        return source
    values = _read(_find(source, Path()), seen=())
    arm = Arm.parse(values, source)
    # Here and not in `Arm`, which no longer knows the keep-outs that a file has taken away.
    known = [BASE, FLOOR, TABLE, *arm.joints, *values.get("workspace", {}).get("keep_out", {})]
    if unknown := [name for pair in arm.workspace.ignore for name in pair if name not in known]:
        raise InputError(
            f"{source}: workspace.ignore has {unknown[0]!r}, which names nothing.{suggestion(unknown[0], known)}"
        )
    return arm


def _find(source: str | Path, folder: Path) -> Path:
    built_in = built_in_arms()
    if isinstance(source, str) and source.lower() in built_in:
        return built_in[source.lower()]
    if not os.path.exists(folder / source):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(
            f"{str(source)!r} is neither an arm file nor a built-in arm ({', '.join(built_in)})."
            + suggestion(str(source), built_in)
        )
    return folder / source


def _read(path: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in seen:
        raise InputError(f"{path}: extends itself.")
    values = read_toml(path)
    if "extends" not in values:
        return values
    base = _find(str(values.pop("extends")), path.parent)
    inherited = _read(base, (*seen, path.resolve()))
    later = {"format": inherited["format"]} if inherited.get("format", 1) != 1 else {}
    return merged(inherited, values) | later
