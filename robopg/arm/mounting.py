"""An arm file's `[mounting]`: its base in the room. Once the file is read, the room's frame is the base frame."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from robopg.arm.geometry import Box, Workspace
from robopg.arm.model import Arm
from robopg.arm.placement import Placement
from robopg.errors import InputError
from robopg.settings import merged

_QUARTER_TURNS = np.array([-1, -(0.5**0.5), -0.5, 0, 0.5, 0.5**0.5, 1])
"""Every value in the quaternion of whole quarter turns is one of these."""
_AS_TYPED, _EXACT, _DIGITS = 1e-3, 1e-9, 12


def mounting_of(table: object, source: object) -> Placement:
    """Quarter turns are exact, although they are typed as 1.57 or 0.707."""
    typed = Placement.parse(table, f"{source}: mounting")
    nearest = _QUARTER_TURNS[np.abs(np.subtract.outer(typed.turn, _QUARTER_TURNS)).argmin(axis=1)]
    if np.abs(nearest - typed.turn).max() < _AS_TYPED and _square(
        exact := Placement.at(np.r_[typed.position, nearest])
    ):
        return exact
    return typed


def mounted(arm: Arm, mounting: Placement) -> Arm:
    """With what is in the arm's own frame moved: its first link, and the capsules of its fixed part."""
    name, joint = next(iter(arm.joints.items()))
    link = _moved(mounting, [*joint.link.position, *joint.link.orientation])
    base = [
        dict(each) | {"start": _moved(mounting, each.start), "end": _moved(mounting, each.end)}
        for each in arm.workspace.base
    ]
    changes = {"joints": {name: {"link": {"position": link[:3], "orientation": link[3:]}}}, "workspace": {"base": base}}
    return Arm.parse(merged(arm.model_dump() | {"camera": arm.camera}, changes), arm.name)


def moved_along(inherited: Mapping[str, Any], own: Mapping[str, Any], source: object) -> dict[str, Any]:
    """`inherited`, for a file that mounts its arm. What cannot move exactly, that file must give anew."""
    if "mounting" in inherited:
        raise InputError(
            f"{source}: the file that it extends has a [mounting] too, so it is unclear what moves with the arm. "
            "Change that one."
        )
    mounting, space = mounting_of(own["mounting"], source), Workspace.parse(inherited.get("workspace", {}), source)
    square, upright = _square(mounting), mounting.matrix[2, 2] > 1 - _EXACT
    boxes = [("goal_box",), ("table", "box"), ("workspace", "box")]
    values, stuck = dict(inherited), []
    for key in *boxes, *(("workspace", "keep_out", name) for name in space.keep_out), ("workspace", "floor"):
        if (old := _at(inherited, key)) is None or old is False:
            continue
        new: Any = None
        if key == ("workspace", "floor"):
            new = _moved(mounting, (0, 0, space.floor))[2] if upright else None
        elif square and (upright or key[0] != "table"):
            corners = np.array(_moved(mounting, [corner for _, corner in Box.parse(old, source)]))
            new = {"low": corners.min(axis=0).tolist(), "high": corners.max(axis=0).tolist()}
        if new is None and _at(own, key) is None:
            stuck.append(".".join(key))
        values = merged(values, reduce(lambda inner, name: {name: inner}, reversed(key), new))
    if stuck:
        raise InputError(
            f"{source}: with this mounting, what it inherits cannot move with the arm, since boxes lie along the "
            f"room's axes, and a floor or a table is level. Give these anew in the room's frame, or set to false "
            f"those that are gone: {', '.join(stuck)}."
        )
    if not upright:
        _check_rest(merged(inherited, own), own, source)
    if camera := inherited.get("camera"):
        old = Placement.parse(camera, f"{source}: camera")
        values["camera"] = dict(Placement.at(mounting.outward([*old.position, *old.turn])))
    return values


def _check_rest(values: Mapping[str, Any], own: Mapping[str, Any], source: object) -> None:
    joints = own["joints"] if isinstance(own.get("joints"), Mapping) else {}
    held = any(_at(values, ("bus", name)) is True for name in ("brakes", "stay_on"))
    if values.get("bus") and not held and all(_at(joints, (name, "rest")) is None for name in joints):
        raise InputError(
            f"{source}: the mounting tilts the arm, which may then fall from its rest pose when torque goes off. "
            "Give the joints a rest at which it hangs, or set bus.stay_on = true."
        )


def _square(mounting: Placement) -> bool:
    return bool(np.abs(mounting.matrix).max(axis=0).min() > 1 - _EXACT)


def _moved(mounting: Placement, values: Any) -> Any:
    return (mounting.outward(values).round(_DIGITS) + 0.0).tolist()


def _at(values: Any, key: tuple[str, ...]) -> Any:
    """`false` for a table holds for all that is in it."""
    for name in key:
        if values is not False:
            values = values.get(name) if isinstance(values, Mapping) else None
    return values
