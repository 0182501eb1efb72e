"""Pictures of a stage from MuJoCo's ray casting, which needs no display, OpenGL or GPU."""

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from robopg.arrays import Bools, Floats
from robopg.control.task import length
from robopg.simulate.stage import FIELD, FIXED, MARKS, MOVING, Stage

_SKY = np.array([0.96, 0.97, 0.98])
_TILE = 4
_EDGE = 0.05
"""Pixels that differ by this much from a neighbour are traced again, at four points."""
_WITHIN = np.array([[-3, -1], [1, -3], [3, 1], [-1, 3]]) / 8


class Tracer:
    """What is fixed is traced once. A picture traces only where something that moves, or its shadow, may be."""

    def __init__(self, stage: Stage, width: int, height: int) -> None:
        """Both are multiples of 4. A square fits in either way."""
        self._stage, self._away = stage, float(length(stage.eye - stage.middle))
        self._lamp = stage.middle + 2 * self._away * (np.array([0, 0, 1]) - [0.3, 0, 0.35] @ stage.axes)
        self._step = 2 * np.tan(FIELD / 2) / min(width, height)
        across, up = np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height)
        self._pixels = np.stack(np.meshgrid(across, up), axis=-1)
        self._empty = self._painted(np.zeros((height, width, 3), np.uint8), np.ones((height, width), bool), [FIXED])
        rays = self._rays(self._pixels[::_TILE, ::_TILE].reshape(-1, 2))
        behind = stage.eye + rays * self._cast(stage.eye, rays, [FIXED])[1][:, None]
        self._tiles = (stage.eye, rays), (self._lamp, _unit(behind - self._lamp))

    def picture(self) -> NDArray[np.uint8]:
        """Of the stage as it is posed: (height, width, 3)."""
        model, data = self._stage.model, self._stage.data
        moving, near = np.isin(model.geom_group, (MOVING, MARKS)), np.zeros(len(self._tiles[0][1]), bool)
        for origin, rays in self._tiles:
            ways = data.geom_xpos[moving] - origin
            sines = np.minimum(model.geom_rbound[moving] / length(ways) + _TILE * self._step / 2, 1)
            near |= (_unit(ways) @ rays.T > np.sqrt(1 - sines**2)[:, None]).any(axis=0)
        tiles = binary_dilation(near.reshape(len(self._pixels) // _TILE, -1))
        chosen = tiles.repeat(_TILE, axis=0).repeat(_TILE, axis=1)
        return self._painted(self._empty.copy(), chosen, [FIXED, MOVING])

    def _painted(self, image: NDArray[np.uint8], chosen: Bools, groups: list[int]) -> NDArray[np.uint8]:
        image[chosen] = self._colours(self._pixels[chosen], groups)
        edges, levels = np.zeros_like(chosen), image.astype(np.int16) @ np.array([2, 3, 1], np.int16)
        for marked, values in (edges, levels), (edges.T, levels.T):
            steps = np.abs(np.diff(values, axis=0)) > _EDGE * 6 * 255
            marked[1:] |= steps
            marked[:-1] |= steps
        points = self._pixels[edges & chosen] + _WITHIN[:, None]
        image[edges & chosen] = self._colours(points.reshape(-1, 2), groups).reshape(4, -1, 3).mean(axis=0)
        return image

    def _colours(self, pixels: Floats, groups: list[int]) -> Floats:
        """From 0 to 255. The goal and the other marks show through whatever hides them."""
        stage, rays, rgba = self._stage, self._rays(pixels), self._stage.model.geom_rgba
        geom, distance, normal = self._cast(stage.eye, rays, groups)
        from_lamp = stage.eye + rays * distance[:, None] - self._lamp
        light = _unit(from_lamp)
        sun, facing = np.maximum(-np.vecdot(normal, light), 0), np.abs(np.vecdot(normal, rays))
        if MOVING in groups:
            sun *= self._cast(self._lamp, light, [MOVING, MARKS])[1] > length(from_lamp) - 1e-4
        shine = 0.22 * sun * np.abs(np.vecdot(normal, _unit(light + rays))) ** 40
        colour = rgba[geom, :3] * (0.5 + 0.12 * normal[:, 2] + 0.24 * facing + 0.3 * sun)[:, None] + shine[:, None]
        colour += (_SKY - colour) * np.clip(distance / self._away / 1.5 - 0.9, 0, 1)[:, None]
        if MOVING in groups:
            mark, depth, normal = self._cast(stage.eye, rays, [MARKS])
            hit = mark >= 0
            cover = rgba[mark[hit], 3] * np.where(depth[hit] < distance[hit], 1, 0.5)
            tint = rgba[mark[hit], :3] * (0.7 + 0.35 * np.abs(np.vecdot(normal[hit], rays[hit])))[:, None]
            colour[hit] += (tint - colour[hit]) * cover[:, None]
        return 255 * np.clip(colour, 0, 1)

    def _rays(self, pixels: Floats) -> Floats:
        return _unit(self._step * pixels @ self._stage.axes[:2] + self._stage.axes[2])

    def _cast(self, origin: Floats, rays: Floats, groups: list[int]) -> tuple[NDArray[np.int32], Floats, Floats]:
        """The geom that each ray meets, how far off, and its normal there. One that meets none goes far."""
        count, far, flags = len(rays), 100 * self._away, np.isin(range(mujoco.mjNGROUP), groups).astype(np.uint8)
        geom, distance, normal = np.empty(count, np.int32), np.empty(count), np.zeros((count, 3))
        model, data = self._stage.model, self._stage.data
        mujoco.mj_multiRay(
            model, data, origin, rays.ravel(), flags, True, -1, geom, distance, normal.ravel(), count, far
        )
        return geom, np.where(geom < 0, far, distance), normal


def _unit(vectors: Floats) -> Floats:
    return vectors / length(vectors)[:, None]
