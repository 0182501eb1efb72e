"""Where a tool may go, and the postures in which episodes begin."""

import numpy as np

from robopg.arm import Arm, Box
from robopg.arrays import Floats
from robopg.control.postures import Postures
from robopg.control.task import length
from robopg.control.terms import POINT

_SAG = 0.03
"""A hand starts this much higher, since an arm that is heavier than it should be first sinks, m."""
_WOUND_UP = 2.0
"""Inverse kinematics that ends this far from home has flipped the arm over, as no tool action does, rad."""
_AROUND = 0.07
"""How far beyond the goal box a tool at the table may go, to get behind a part, m."""
_AWAY_FROM_HOME = 0.8


def room_for_tool(arm: Arm, planar: bool) -> Box:
    """A plane is a little under the part's middle, so as not to tip it, or else at the goal box's."""
    low, high = np.array(arm.goal_box.low), np.array(arm.goal_box.high)
    if (table := arm.table) and table.touched:
        middle, around = table.top + (0.4 * arm.part.size[2] if arm.part else 0), np.array([1, 1, 0.3])
        low, high = low - _AROUND * around, high + _AROUND * around
        low[2] = table.top + (middle - table.top) * 0.7 if arm.part else table.top - table.press
        if planar:
            low[2], high[2] = middle - 1e-3, middle + 1e-3
    return Box(low=tuple(low), high=tuple(high))


def anywhere(postures: Postures, home: Floats, count: int, rng: np.random.Generator) -> Floats:
    drawn = postures.drawn(20 * count + 100, rng)
    return np.resize(np.vstack([drawn[postures.clear(drawn)], home]), (count, len(home)))


def in_the_room(postures: Postures, arm: Arm, planar: bool, count: int, rng: np.random.Generator) -> Floats:
    """For a tool that keeps its orientation: somewhere with it, or at home."""
    room, home = room_for_tool(arm, planar), arm.column("home")
    points = rng.uniform(room.low, room.high, (count, 3))
    points[:, 2] += _SAG * bool(arm.table and arm.table.touched)
    found = turned_as_at_home(postures, home, points)
    return np.where((rng.random(count) < _AWAY_FROM_HOME)[:, None], found, home)


def turned_as_at_home(postures: Postures, home: Floats, points: Floats) -> Floats:
    homes = np.tile(home, (len(points), 1))
    found, _ = postures.solved(np.hstack([points, postures.kinematics.pose(homes)[:, POINT:]]), homes)
    usable = postures.clear(found) & (length(found - homes) < _WOUND_UP)
    return np.where(usable[:, None], found, homes)
