"""The surfaces of a model's shapes, as triangles that have a thickness.

An array of patches is (patches, 3, 4): three corners, each x y z and a radius. A capsule is one patch, with two corners
in the same place. A convex shape that holds the three balls of a patch holds all of it.
"""

from itertools import product

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from robopg.arrays import Floats
from robopg.importing.skeleton import Skeleton

NO_PATCHES: Floats = np.empty((0, 3, 4))
_SHAPE = mujoco.mjtGeom
_SIDES, _FINENESS = 16, 12
_LIGHT = 1e-3
"""A body with no shape and less mass than this is only a frame, kg."""


def rod(start: ArrayLike, end: ArrayLike, radius: float) -> Floats:
    return np.column_stack([np.array([start, end, end]), [radius] * 3])[None]


def bounds(patches: Floats) -> tuple[Floats, Floats]:
    points, radii = patches[..., :3], patches[..., 3:]
    return (points - radii).min(axis=(0, 1)), (points + radii).max(axis=(0, 1))


def cut_small(patches: Floats) -> Floats:
    """The same surface, with no edge longer than a small part of the whole."""
    longest, done = max(np.ptp(patches[..., :3], axis=(0, 1)).max(), 1e-3) / _FINENESS, []
    while len(patches):
        edges = np.linalg.norm(patches[..., :3] - patches[:, [1, 2, 0], :3], axis=-1)
        small = edges.max(axis=1) <= longest
        done.append(patches[small])
        order = (edges[~small].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(patches[~small], order[..., None], axis=1).swapaxes(0, 1)
        patches = np.concatenate([np.stack(corners, axis=1) for corners in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))])
    return np.concatenate(done)


class Surfaces:
    """In the base frame. A body of unknown shape is taken for rods of `radius`, to its centre and its children."""

    def __init__(self, skeleton: Skeleton, radius: float) -> None:
        self._model, self._data, self.radius = skeleton.model, skeleton.data, radius
        model = self._model
        shapeless = ~np.isin(model.body_weldid, model.body_weldid[model.geom_bodyid]) & (model.body_mass > _LIGHT)
        self.unknown = dict.fromkeys(np.flatnonzero(shapeless).tolist(), "the model gives it no shape")
        """Those bodies, and why."""
        self.unknown |= {body: f"{file} is missing or unreadable" for body, file in skeleton.source.lost.items()}

    def of_bodies(self, bodies: list[int]) -> Floats:
        model, data, parts = self._model, self._data, [NO_PATCHES]
        parts += map(self.of_geom, np.flatnonzero(np.isin(model.geom_bodyid, bodies)).tolist())
        for body in filter(self.unknown.__contains__, bodies):
            ends = [data.xipos[body], *data.xpos[model.body_parentid == body]]
            parts += [rod(data.xpos[body], end, self.radius) for end in ends]
        return np.concatenate(parts)

    def of_geom(self, geom: int) -> Floats:
        model, data = self._model, self._data
        if not (model.geom_contype[geom] or model.geom_conaffinity[geom] or model.geom_rgba[geom, 3]):
            return NO_PATCHES
        patches = _own_patches(model, geom)
        patches[..., :3] = patches[..., :3] @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
        return patches


def _own_patches(model: mujoco.MjModel, geom: int) -> Floats:
    kind, size = model.geom_type[geom], model.geom_size[geom]
    if kind == _SHAPE.mjGEOM_PLANE:
        return NO_PATCHES.copy()
    if kind in (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_CAPSULE):
        half = size[1] if kind == _SHAPE.mjGEOM_CAPSULE else 0
        return rod([0, 0, -half], [0, 0, half], size[0])
    if kind == _SHAPE.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
        triangles = model.mesh_vert[model.mesh_vertadr[mesh] + faces].astype(float)
    elif kind == _SHAPE.mjGEOM_CYLINDER:
        triangles = _prism(_SIDES) * size[[0, 0, 1]]
    else:
        triangles = model.geom_aabb[geom, :3] + _prism(4) * model.geom_aabb[geom, 3:]
    return np.pad(triangles, ((0, 0), (0, 0), (0, 1)))


def _prism(sides: int) -> Floats:
    """The triangles of one that just holds a cylinder of radius 1, from z = −1 to 1. With four sides, it is a cube."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) / np.cos(np.pi / sides)
    triangles = []
    for side, z in product(range(sides), (-1, 1)):
        here, there = rim[side : side + 2][::z]
        triangles += [[(*here, z), (*there, z), (0, 0, z)], [(*here, z), (*there, z), (*here, -z)]]
    return np.array(triangles)
