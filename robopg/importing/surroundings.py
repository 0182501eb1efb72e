"""What the arm must stay clear of: its own base, the floor, and the rest of the model."""

from itertools import chain, count

import mujoco
import numpy as np

from robopg.arm import Arm
from robopg.arm.geometry import BASE, FLOOR
from robopg.arm.kinematics import Kinematics, reach_of
from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.importing.boxes import boxes_round
from robopg.importing.capsules import covering
from robopg.importing.draft import Draft, numbers
from robopg.importing.poses import neutral_pose
from robopg.importing.skeleton import NOT_THE_ARM, Skeleton
from robopg.importing.surfaces import Surfaces, bounds

_MOST_CAPSULES, _MOST_KEEP_OUTS = 3, 64


def add_surroundings(draft: Draft, skeleton: Skeleton, surfaces: Surfaces) -> None:
    model, arm = skeleton.model, draft.arm()
    base, others = _sorted_out(skeleton)
    patches = surfaces.of_bodies(base)
    unknown = next((surfaces.unknown[body] for body in base if body in surfaces.unknown), None)
    draft.set(("workspace", "base"), covering(patches, _MOST_CAPSULES), unknown)
    shoulder = skeleton.origins[0]
    _add_floor(draft, skeleton, arm, patches[..., 2].min() if len(patches) else min(shoulder[2], 0.0))

    solid = np.flatnonzero((model.geom_bodyid == 0) & ((model.geom_contype | model.geom_conaffinity) != 0))
    things: list[tuple[str, Floats, str | None]]
    things = [(model.geom(geom).name, surfaces.of_geom(geom), None) for geom in solid.tolist()]
    for top, bodies in others.items():
        moves = "it stays where the model starts it" if model.body_jntnum[bodies].any() else None
        things.append((model.body(top).name, surfaces.of_bodies(bodies), moves))
    taken, reach = {BASE, FLOOR, *arm.joints}, reach_of(arm)
    for name, patches, reason in (thing for thing in things if len(thing[1])):
        # One box round a pedestal or a cell would hold the arm too.
        for low, high in boxes_round(patches) if _gap(shoulder, *bounds(patches)) == 0 else [bounds(patches)]:
            numbered = (f"{name or 'shape'}_{number}" for number in count(2))
            unique = next(word for word in chain([name or "shape"], numbered) if word not in taken)
            if _gap(shoulder, low, high) < 1.2 * reach:
                box = {"low": np.floor(low * 1e3 - 0.01) / 1e3, "high": np.ceil(high * 1e3 + 0.01) / 1e3}
                draft.set(("workspace", "keep_out", unique), box, reason)
                taken.add(unique)
            if len(draft.values["workspace"].get("keep_out", ())) > _MOST_KEEP_OUTS:
                raise InputError(
                    f"{draft.model} has over {_MOST_KEEP_OUTS} things within the arm's reach. Import the arm's own "
                    "model, and add a few keep-outs by hand."
                )


def _gap(point: Floats, low: Floats, high: Floats) -> float:
    return float(np.linalg.norm(np.clip(point, low, high) - point))


def _sorted_out(skeleton: Skeleton) -> tuple[list[int], dict[int, list[int]]]:
    """The bodies of the base; and of each other thing, by its top body. Loose objects are no surroundings.

    A thing is a body that stands still and collides, or a whole limb.
    """
    model, base = skeleton.model, []
    tops: dict[int, int] = {}
    body = model.jnt_bodyid[skeleton.joints[0]]
    root = model.body_rootid[body]
    while body := model.body_parentid[body]:
        base.append(int(body))
    for body in range(1, model.nbody):
        parent, joints = model.body_parentid[body], model.body_jntnum[body]
        if skeleton.links[body] != NOT_THE_ARM or body in base:
            continue
        if parent in tops:
            tops[body] = tops[parent]
        elif joints:
            hinged = model.jnt_type[model.body_jntadr[body]] == mujoco.mjtJoint.mjJNT_HINGE
            tops[body] = body if hinged or model.body_rootid[body] == root else 0
        elif parent in base:
            base.append(body)
    still = [body for body in range(1, model.nbody) if skeleton.links[body] == NOT_THE_ARM and body not in tops]
    solid = (model.body_contype | model.body_conaffinity) != 0
    things = {body: [body] for body in still if body not in base and (solid[body] or body in skeleton.source.lost)}
    for body, top in tops.items():
        things.setdefault(top, []).append(body)
    things.pop(0, None)
    return base, things


def _add_floor(draft: Draft, skeleton: Skeleton, arm: Arm, foot: float) -> None:
    model, data, reach = skeleton.model, skeleton.data, reach_of(arm)
    level = (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE) & (data.geom_xmat[:, 8] > 0.999)
    planes: Floats = data.geom_xpos[level & (data.geom_xpos[:, 2] <= skeleton.origins[0, 2]), 2]
    hanging = Kinematics(arm).tool(neutral_pose(arm))[2]
    if len(planes):
        height, reason = planes.max(), "the model's plane"
    elif hanging < foot - reach / 3:
        height, reason = hanging - reach / 6, "just under the hanging arm"
    else:
        height, reason = foot, "the arm stands on a table"
    question = "How high is the table or floor under the arm, in the model's frame, m? Say none if it is out of reach."
    floor, assumed = draft.answer(
        "floor", question, f"{round(height, 3) + 0.0:g}", lambda text: text.lower() != "none" and numbers(text, 1)[0]
    )
    draft.set(("workspace", "floor"), floor, reason if assumed else None)
