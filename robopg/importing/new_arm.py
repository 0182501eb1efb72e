"""`robopg arm new`: from a model to an arm file, step by step."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robopg.arm import Arm
from robopg.arm.geometry import BASE, FLOOR
from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.files import write_file
from robopg.importing.chain import FEWEST, Tree
from robopg.importing.draft import Ask, Draft, numbers, spelt
from robopg.importing.drives import add_drives
from robopg.importing.links import add_links
from robopg.importing.poses import Poses
from robopg.importing.skeleton import Skeleton
from robopg.importing.soundness import examine
from robopg.importing.source import read_source
from robopg.importing.surfaces import Surfaces
from robopg.importing.surroundings import add_surroundings
from robopg.importing.writing import as_toml

_THICKNESS = 0.1
"""The radius of a link whose shape is unknown, over the length of the chain."""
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
    tool: str | None = None,
    servo: str | None = None,
    speed: str | None = None,
    floor: str | None = None,
    home: str | None = None,
    rest: str | None = None,
    ask: Ask | None = None,
) -> NewArm:
    """Write the arm of an MJCF or URDF model to `out`, which must not exist.

    The answers are text, as the command takes them. `ask` is asked for those not given; without it, they are assumed.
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
    surfaces = Surfaces(skeleton, max(_THICKNESS * length, 0.01))
    add_links(draft, skeleton, surfaces, names)
    add_drives(draft, skeleton, [tree.names[joint] for joint in chain])
    add_surroundings(draft, skeleton, surfaces)
    _add_poses(draft, skeleton)
    found = examine(draft.arm())
    _check_new(out)
    write_file(out, as_toml(draft).encode())
    assumed = {".".join(key): reason for key, reason in draft.assumed.items()}
    return NewArm(found.arm, out, assumed, draft.notes, found.problems)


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
        ends, endless = model.jnt_range[joint], not model.jnt_limited[joint]
        for end, value in zip(("lower", "upper"), [-3.1, 3.1] if endless else ends, strict=True):
            draft.set(
                ("joints", name, "limits", end), value, "it has no stop, but may have cables" if endless else None
            )
        for pose in ("home", "rest"):
            draft.set(("joints", name, pose), 0.0 if endless else ends.mean())
        if model.jnt_stiffness[joint]:
            draft.notes.append(f"The spring in {name} is left out.")
    carried = [
        tree.names[j]
        for j in range(model.njnt)
        if skeleton.links[model.jnt_bodyid[j]] >= 0 and j not in skeleton.joints
    ]
    if carried:
        draft.notes.append(
            f"Held still, and counted into the link that carries them: {', '.join(carried)}. "
            "To keep one as a joint, import again with --last."
        )


def _add_poses(draft: Draft, skeleton: Skeleton) -> None:
    model, names = skeleton.model, list(draft.values["joints"])
    draft.set(("workspace", "ignore"), Poses(draft.arm()).close_by_design(), "they are this close in nearly every pose")
    arm = draft.arm()
    poses = Poses(arm)

    def settle(pose: str, question: str, cautious: Floats, reason: str | None, ends: tuple[str, str]) -> Floats:
        def parse(text: str) -> Floats:
            angles = np.array(numbers(text, len(names)))
            for name, angle, low, high in zip(
                names, angles, *(arm.column(f"limits.{end}") for end in ends), strict=True
            ):
                if not low <= angle <= high:
                    raise InputError(f"{name} can be from {low:.4g} to {high:.4g} rad there, not {angle:g}.")
            return angles

        angles, assumed = draft.answer(pose, f"{question} Give {len(names)} angles, rad.", spelt(cautious), parse)
        for name, angle in zip(names, angles, strict=True):
            draft.set(("joints", name, pose), angle, reason if assumed else None)
        return angles

    keys = [
        model.key_qpos[key, model.jnt_qposadr[skeleton.joints]]
        for key in range(model.nkey)
        if model.key(key).name == "home"
    ]
    stated = [pose.round(3) for pose in keys if poses.usable(pose.round(3))]
    cautious, reason = (stated[0], None) if stated else (poses.home(), "a pose with room all round it")
    home = settle("home", "Where does work start?", cautious, reason, ("lowest_command", "highest_command"))
    cautious, reason = poses.rest(home), "the lowest clear pose; with torque off, the arm may still sink from it"
    settle("rest", "Where does it stay put with torque off?", cautious, reason, ("lower", "upper"))
    draft.set(("goal_box",), Poses(draft.arm()).goal_box(home).model_dump(), "free space about the tool at home")
