"""Finding and reading arm files."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from robopg.arm.geometry import BASE, FLOOR, MOST_CAPSULES
from robopg.arm.model import Arm
from robopg.arm.mounting import mounted, mounting_of, moved_along
from robopg.arm.scene import TABLE, uncovered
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
    mounting = mounting_of(values.pop("mounting"), source) if "mounting" in values else None
    arm = _with_its_hand_covered(Arm.parse(values, source), source)
    # Here and not in `Arm`, which no longer knows the keep-outs that a file has taken away.
    known = [BASE, FLOOR, TABLE, *arm.joints, *values.get("workspace", {}).get("keep_out", {})]
    if unknown := [name for pair in arm.workspace.ignore for name in pair if name not in known]:
        raise InputError(
            f"{source}: workspace.ignore has {unknown[0]!r}, which names nothing.{suggestion(unknown[0], known)}"
        )
    return mounted(arm, mounting) if mounting else arm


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
    if "mounting" in values:
        inherited = moved_along(inherited, values, path)
    return merged({name: it for name, it in inherited.items() if not _gives_way(name, values)}, values) | later


def _gives_way(name: str, values: dict[str, Any]) -> bool:
    """Whether an inherited table goes altogether: another hand has none of the last one's fingers."""
    if name == "hand":
        return isinstance(values.get(name), dict) and bool(values[name].keys() & {"capsules", "fingers"})
    return (name == "part" and values.get("table") is False) or (name == "camera" and name in values)


def _with_its_hand_covered(arm: Arm, source: object) -> Arm:
    """Only a link's capsules keep it from the room and from other links, so they take in what sticks out."""
    name, joint = next(reversed(arm.joints.items()))
    if not (arm.hand and (more := uncovered(arm.hand.closed, joint.link.capsules))):
        return arm
    if len(capsules := (*joint.link.capsules, *more)) > MOST_CAPSULES:
        raise InputError(
            f"{source}: {len(more)} of the hand's capsules stick out of {name}'s, and a link may have only "
            f"{MOST_CAPSULES}. Give joints.{name}.link.capsules that cover the hand."
        )
    joint = joint.model_copy(update={"link": joint.link.model_copy(update={"capsules": capsules})})
    return arm.model_copy(update={"joints": arm.joints | {name: joint}})
