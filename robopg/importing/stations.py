"""A draft's home, rest and goal box."""

import numpy as np

from robopg.arm.geometry import BASE
from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.importing.draft import Draft, numbers, spelt
from robopg.importing.poses import Poses
from robopg.importing.skeleton import Skeleton

_QUESTIONS = {"home": "Where does work start?", "rest": "Where does it stay put with torque off?"}
_RANGES = {"home": ("lowest_command", "highest_command"), "rest": ("lower", "upper")}


def add_stations(draft: Draft, skeleton: Skeleton) -> None:
    draft.set(("workspace", "ignore"), Poses(draft.arm()).close_by_design(), "they are this close in nearly every pose")
    model, poses = skeleton.model, Poses(draft.arm())
    keys = [key for key in range(model.nkey) if model.key(key).name == "home"]
    stated = model.key_qpos[keys][:, model.jnt_qposadr[skeleton.joints]].round(3)
    if keys and poses.usable(stated[0]):
        home = _add_pose(draft, "home", stated[0], None)
    else:
        home = _add_pose(draft, "home", poses.home(), "a pose with room all round it")
        draft.notes += ["The model's own home pose is too near a limit, or brings a link too near a shape."] * len(keys)
    rest = _add_pose(draft, "rest", poses.rest(home), "the lowest clear pose; with torque off, it may still fall")
    _let_it_fold(draft, poses, rest)
    draft.set(("goal_box",), Poses(draft.arm()).goal_box(home).model_dump(), "free space about the tool at home")


def _let_it_fold(draft: Draft, poses: Poses, rest: Floats) -> None:
    """An arm that rests folded onto itself must be let near itself. Its tool never is, nor is it let near the room."""
    arm = draft.arm()
    *links, _ = [BASE, *arm.joints]
    rest = np.clip(rest, arm.column("limits.lowest_command"), arm.column("limits.highest_command"))
    if folded := [pair for pair, near in poses.too_near(rest).items() if near.any() and {*pair} <= {*links}]:
        reason = "they are this close in nearly every pose, or at rest"
        draft.set(("workspace", "ignore"), [*arm.workspace.ignore, *folded], reason)


def _add_pose(draft: Draft, pose: str, cautious: Floats, reason: str | None) -> Floats:
    arm = draft.arm()
    lows, highs = (arm.column(f"limits.{end}") for end in _RANGES[pose])

    def parse(text: str) -> Floats:
        angles = np.array(numbers(text, len(arm.joints)))
        for name, angle, low, high in zip(arm.joints, angles, lows, highs, strict=True):
            if not low <= angle <= high:
                raise InputError(f"{name} can be from {low:.4g} to {high:.4g} rad there, not {angle:g}.")
        return angles

    angles, assumed = draft.answer(pose, f"{_QUESTIONS[pose]} Give {len(lows)} angles, rad.", spelt(cautious), parse)
    for name, angle in zip(arm.joints, angles, strict=True):
        draft.set(("joints", name, pose), angle, reason if assumed else None)
    return angles
