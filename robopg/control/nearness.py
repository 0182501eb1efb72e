"""How near a pose is to what the envelope guards, and which way leads away from it."""

import math

from robopg.arm.kinematics import AXIS, ORIGIN
from robopg.arm.vectors import plus, rotate, triple, turn_about
from robopg.arrays import Floats
from robopg.control.clearance import Shapes, joints_between, place_lines, room_of
from robopg.control.profile import HIGHEST, LOWEST
from robopg.kernels import inner, stack_like
from robopg.kernels.lanes import every, where

_NUDGE = 0.01
_NEAR_THE_END = 0.15


@inner
def share_left(limits: Floats, position: float, heading: float) -> float:
    """1 for a joint with room to go the way that it is `heading`, and down to 0 as it nears the end of its range."""
    left = where(heading > 0, limits[HIGHEST] - position, position - limits[LOWEST])
    return min(max(left, 0.0) / _NEAR_THE_END, 1.0)


@inner
def fill_repulsion(shapes: Shapes, frames: Floats, near: float, push: Floats) -> None:
    """Σ (1 − room/near)·∂room/∂pose over the pairs with less room than `near`, for links placed at `frames`; m/rad."""
    lines = stack_like(frames, len(shapes.capsules), 6)
    place_lines(shapes, frames, lines)
    for joint in range(len(push)):
        push[joint] = 0.0
    for pair in range(len(shapes.pairs)):
        line = lines[shapes.pairs[pair, 1]]
        start, along = triple(line, 0), triple(line, 3)
        room = room_of(shapes, pair, start, along, lines, near)
        if every(room >= near):
            continue
        for joint in joints_between(shapes, pair):
            origin, turn = triple(frames[joint], ORIGIN), turn_about(triple(frames[joint], AXIS), _NUDGE)
            moved = plus(origin, rotate(turn, plus(start, origin, -1.0)), 1.0)
            nudged = room_of(shapes, pair, moved, rotate(turn, along), lines, math.inf)
            push[joint] += where(room < near, (1 - room / near) * (nudged - room) / _NUDGE, 0.0)
