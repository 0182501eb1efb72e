"""`robopg arm new`: from a model to an arm file, step by step."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robopg.arm import Arm
from robopg.arm.geometry import BASE, FLOOR
from robopg.errors import InputError
from robopg.files import write_file
from robopg.importing.chain import FEWEST, Tree
from robopg.importing.draft import Ask, Draft, Given
from robopg.importing.drives import add_drives
from robopg.importing.links import add_links
from robopg.importing.skeleton import Skeleton
from robopg.importing.soundness import examine, falls
from robopg.importing.source import read_source
from robopg.importing.stations import add_stations
from robopg.importing.surfaces import Surfaces
from robopg.importing.surroundings import add_surroundings
from robopg.importing.writing import as_toml

_THICKNESS = 0.1
"""The radius of a link whose shape is unknown, over the length of the chain."""
_ENDLESS = 5 * np.pi
"""A wider range is a model's way to say that there is no stop, rad."""
_UNSET = {
    "kp": 1,
    "kd": 1,
    "home": 0,
    "rest": 0,
    "drivetrain": dict.fromkeys(["armature", "damping", "friction"], 0),
    "encoder": dict.fromkeys(["step", "speed_step", "noise", "speed_noise"], 1),
    "limits": {"lower": 0, "upper": 0, "margin": 1e-6, "speed": 1, "acceleration": 9, "jerk": 99, "lead": 2}
    | dict.fromkeys(["tracking", "rated_speed", "effort", "torque"], 1),
}
"""They make a draft a valid arm from the start, so that each step can ask it about the steps before. None survives."""


@dataclass(frozen=True)
class NewArm:
    arm: Arm
    path: Path
    assumed: dict[str, str]
    """Each assumed setting's dotted name, and the reason."""
    notes: list[str]
    problems: list[str]
    """What must be put right in the file before the arm can work."""


def new_arm(
    model: str | Path,
    out: str | Path,
    *,
    first: str | None = None,
    last: str | None = None,
    tool: Given = None,
    servo: str | None = None,
    speed: Given = None,
    floor: Given = None,
    home: Given = None,
    rest: Given = None,
    ask: Ask | None = None,
) -> NewArm:
    """Write the arm of an MJCF or URDF model to `out`, which must not exist.

    The answers are the command's flags. `ask` is asked for those not given; without it, they are assumed.
    """
    model, out = Path(model), Path(out)
    _check_new(out)
    answers = {"last": last, "tool": tool, "servo": servo, "speed": speed, "floor": floor, "home": home, "rest": rest}
    draft, source = Draft(model, answers, ask), read_source(model)
    tree = Tree(source.model)
    chain = _chosen_chain(draft, tree, first, last)
    skeleton = Skeleton(source, chain, tree.leaders)
    names = [name + "_joint" * (name in (BASE, FLOOR)) for name in (tree.names[joint] for joint in chain)]
    _start(draft, skeleton, tree, names, out.stem)
    length = np.linalg.norm(np.diff(skeleton.origins, axis=0), axis=1).sum()
    if not 0.02 <= length <= 10:
        raise InputError(f"{model}: its joints span {length:.3g} m, and 0.02 to 10 can be imported. Is it in metres?")
    surfaces = Surfaces(skeleton, _THICKNESS * length)
    add_links(draft, skeleton, surfaces, names)
    add_drives(draft, skeleton, [tree.names[joint] for joint in chain], tree.jaw(chain[-1]))
    _note_other_joints(draft, skeleton, tree)
    add_surroundings(draft, skeleton, surfaces)
    add_stations(draft, skeleton)
    if any(falls(draft.arm())):
        draft.set(("bus", "stay_on"), True, "with torque off, it would fall from its rest pose")
    found = examine(draft.arm())
    _check_new(out)
    write_file(out, as_toml(draft).encode())
    assumed = {".".join(key): reason for key, reason in draft.assumed.items()}
    return NewArm(found.arm, out, assumed, draft.notes + found.notes, found.problems)


def _check_new(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out} exists, and may hold your calibration. Remove it, or choose another --out.")


def _chosen_chain(draft: Draft, tree: Tree, first: str | None, last: str | None) -> list[int]:
    arms = tree.arms()
    if last is None and not arms:
        raise InputError(f"{draft.model} has no run of {FEWEST} or more hinges, so no arm was found in it.")
    if last is None and len(arms) == 1:
        chain = arms[0]
    else:
        ends = ", ".join(tree.names[arm[-1]] for arm in arms)
        question = f"There are {len(arms)} arms, which end in {ends}. Which is yours?"
        chain, _ = draft.answer("last", question, "", tree.matching)
    chain = chain if first is None else tree.starting_at(first, chain[-1])
    tree.check(chain)
    return chain


def _start(draft: Draft, skeleton: Skeleton, tree: Tree, names: list[str], name: str) -> None:
    model, box = skeleton.model, {"low": [0, 0, 0], "high": [1, 1, 1]}
    draft.values = {"format": 1, "name": name, "rate": 200, "tool": [0, 0, 0], "goal_box": box, "workspace": {}}
    for name, joint in zip(names, skeleton.joints, strict=True):
        draft.set(("joints", name), _UNSET)
        ends = model.jnt_range[joint]
        endless = not model.jnt_limited[joint] or np.ptp(ends) > _ENDLESS
        ends, reason = (np.array([-3.1, 3.1]), "it has no stop, but may have cables") if endless else (ends, None)
        for end, value in zip(("lower", "upper"), ends, strict=True):
            draft.set(("joints", name, "limits", end), value, reason)
        for pose in ("home", "rest"):
            draft.set(("joints", name, pose), ends.mean())
        if model.jnt_stiffness[joint]:
            draft.notes.append(f"The spring in {name} is left out.")


def _note_other_joints(draft: Draft, skeleton: Skeleton, tree: Tree) -> None:
    model = skeleton.model
    others = [joint for joint in range(model.njnt) if joint not in skeleton.joints]
    carried = ", ".join(tree.names[joint] for joint in others if skeleton.links[model.jnt_bodyid[joint]] >= 0)
    if carried:
        advice = "--last can keep one as a joint, and a [gripper] can drive one: see docs/buses.md."
        advice = "The last servo is the [gripper]'s." if "gripper" in draft.values else advice
        draft.notes.append(f"Counted into the links, as the model starts them: {carried}. {advice}")
    if under := ", ".join(tree.names[joint] for joint in tree.above(skeleton.joints[0])):
        draft.notes.append(f"The arm is mounted on {under}, taken to stay where the model starts.")
