"""The links of a draft, with their capsules, and its tool point."""

import re

import numpy as np

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.importing.capsules import covering
from robopg.importing.draft import Draft, numbers, spelt
from robopg.importing.skeleton import Skeleton
from robopg.importing.surfaces import Surfaces, bounds, rod
from robopg.settings import suggestion

_MOST_CAPSULES = 3
_TOOL_NAME = re.compile(r"tcp|tool|grasp|pinch|grip|effector|flange|attachment|(^|_)eef?($|_)", re.IGNORECASE)
_SENSOR_NAME = re.compile(r"cam|optical|sensor", re.IGNORECASE)
_AT_THE_WRIST = 0.01


def add_links(draft: Draft, skeleton: Skeleton, surfaces: Surfaces, names: list[str]) -> None:
    for index, name in enumerate(names):
        key, bodies = ("joints", name, "link"), skeleton.bodies_of(index)
        link = skeleton.link(index)
        draft.set(key, link)
        if skeleton.source.estimated.intersection(bodies):
            draft.set((*key, "mass"), link["mass"], "the model states none, so its shapes are filled with water")
        patches = surfaces.of_bodies(bodies)
        patches[..., :3] = skeleton.local(index, patches[..., :3])
        unknown = next((surfaces.unknown[body] for body in bodies if body in surfaces.unknown), None)
        if name == names[-1]:
            tool = _add_tool(draft, skeleton, patches)
            # Whatever holds a tool point beyond the model's last shape is there too.
            thickness = surfaces.radius if unknown else surfaces.radius / 4
            patches = np.concatenate([patches, rod([0, 0, 0], _short_of(tool, thickness), thickness)])
        draft.set((*key, "capsules"), covering(patches, _MOST_CAPSULES), unknown)


def _short_of(point: Floats, distance: float) -> Floats:
    return point * max(0.0, 1 - distance / max(float(np.linalg.norm(point)), 1e-9))


def _add_tool(draft: Draft, skeleton: Skeleton, patches: Floats) -> Floats:
    model, data, last = skeleton.model, skeleton.data, len(skeleton.joints) - 1
    bodies, sites = skeleton.bodies_of(last), np.flatnonzero(skeleton.links[model.site_bodyid] == last)
    places = {model.body(body).name: data.xpos[body] for body in bodies}
    places |= {model.site(site).name: data.site_xpos[site] for site in sites}
    frames = {name: skeleton.local(last, place).round(6) for name, place in places.items() if name}
    parts = {model.body(body).name for body in bodies if model.body_geomnum[body]} - {model.site(s).name for s in sites}
    named = [name for name in frames if name not in parts and _TOOL_NAME.search(name) and not _SENSOR_NAME.search(name)]
    likely = {name: np.linalg.norm(frames[name]) for name in named}

    def parse(text: str) -> Floats:
        if text not in frames and text[:1].isalpha():
            raise InputError(f"{text!r} is no site or body on the last link.{suggestion(text, frames)}")
        return frames[text] if text in frames else np.array(numbers(text, 3))

    if likely and max(likely.values()) > _AT_THE_WRIST:
        cautious = max(likely, key=likely.__getitem__)
        reason = f"the model's frame {cautious}"
    else:
        cautious, reason = spelt(_far_end(skeleton, patches).round(3)), "the far end of the last link"
    question = "Where is the tool point? Name a site or a body, or give x y z in the last link's frame, m."
    tool, assumed = draft.answer("tool", question, cautious, parse)
    draft.set(("tool",), tool, reason if assumed else None)
    return tool


def _far_end(skeleton: Skeleton, patches: Floats) -> Floats:
    """Along the axis of its frame on which most of the link lies; or if it is a mere flange, along its hinge."""
    if not len(patches):
        return np.zeros(3)
    (low, high), last = bounds(patches), len(skeleton.joints) - 1
    way = (low + high) / 2
    if np.abs(way).max() < 0.15 * (high - low).max():
        hinge = skeleton.link(last)["axis"]
        behind = skeleton.local(last, skeleton.origins[::-1]) @ hinge
        way = hinge * -next((np.sign(step) for step in behind if abs(step) > 1e-3), -1)
    axis = np.abs(way).argmax()
    return np.eye(3)[axis] * (high if way[axis] > 0 else low)
