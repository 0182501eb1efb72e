"""How much room a pose has to the floor, the keep-outs, the workspace's walls and the arm itself."""

import math
from itertools import combinations
from typing import Annotated, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.geometry import BASE, FLOOR
from robopg.arm.kinematics import in_base, levers
from robopg.arm.vectors import ZERO, Triple, dot, plus, put, triple
from robopg.arrays import Floats, Integers
from robopg.control.limit import Limit
from robopg.kernels import inner, stack_like
from robopg.kernels.lanes import every, where

_WALLS, _FLOOR, _KEEP_OUT, _SELF = Limit.WORKSPACE.value, Limit.FLOOR.value, Limit.KEEP_OUT.value, Limit.SELF.value
_START, _END, _RADIUS, _LINK = 0, 3, 6, 7
_NARROWINGS = 16
_GOLDEN = (5**0.5 - 1) / 2


class Shapes(NamedTuple):
    capsules: Annotated[Floats, "capsules 8"]
    """A row each: start, end, radius and link (−1 for the base). The last is the tool point."""
    boxes: Annotated[Floats, "boxes 7"]
    """A row each: low, high. The first is the workspace's, with the floor as its seventh value."""
    pairs: Annotated[Integers, "pairs 3"]
    """A row each: the `Limit`, a capsule, and the other capsule or the box."""
    clearance: float
    between_links: float


def shapes_of(arm: Arm) -> tuple[Shapes, Floats]:
    """Also (pairs, joints): a bound on how fast each pair's room can shrink as each joint turns, m/rad."""
    space, last = arm.surroundings, len(arm.joints) - 1
    links = [(BASE, space.base), *((name, joint.link.capsules) for name, joint in arm.joints.items())]
    owned = [(link, name, capsule) for link, (name, capsules) in enumerate(links, -1) for capsule in capsules]
    capsules = [[*capsule.start, *capsule.end, capsule.radius, link] for link, _, capsule in owned]
    if arm.hand and arm.table and arm.table.touched:  # they are checked against the table alone, and may sink into it
        sunk = space.clearance + arm.table.press
        capsules += [[*capsule.start, *capsule.end, capsule.radius - sunk, last] for capsule in arm.hand.closed]
    capsules.append([*arm.tool, *arm.tool, 0, last])
    reach = np.array(
        [np.maximum(*(levers(arm, int(row[_LINK]), row[end : end + 3]) for end in (_START, _END))) for row in capsules]
    )

    walls = (*space.box.low, *space.box.high) if space.box else (0,) * 6
    boxes = [[*walls, space.floor or 0], *([*box.low, *box.high, 0] for box in space.keep_out.values())]
    pairs = [(_WALLS, len(capsules) - 1, 0)] if space.box else []
    pairs += [(_KEEP_OUT, index, len(boxes) - 1) for index in range(len(owned), len(capsules) - 1)]
    for index, (link, name, _) in enumerate(owned):
        if link >= 0:
            pairs += [(_FLOOR, index, 0)] if space.floor is not None and space.checks(name, FLOOR) else []
            pairs += [
                (_KEEP_OUT, index, box) for box, other in enumerate(space.keep_out, 1) if space.checks(name, other)
            ]
    for (nearer, (link, name, _)), (outer, (other_link, other, _)) in combinations(enumerate(owned), 2):
        pairs += [(_SELF, outer, nearer)] if other_link > link + 1 and space.checks(name, other) else []

    slopes = np.zeros((len(pairs), len(arm.joints)))
    for row, (kind, capsule, partner) in enumerate(pairs):
        first = owned[partner][0] + 1 if kind == _SELF else 0  # joints below both links move them together
        slopes[row, first:] = reach[capsule, first:]
    table = np.array(pairs, np.int64).reshape(-1, 3)
    rows = np.array(capsules, np.float64), np.array(boxes, np.float64), table
    return Shapes(*rows, space.clearance, space.between_links), slopes


@inner
def _farness(point: Triple, spread: Triple, box: Floats) -> float:
    """From a box to all that is within `spread` of `point` along each axis: the distance squared, or minus the depth.

    It ranks points as their distances do, and spares a search the square roots.
    """
    x = max(box[0] - point[0], point[0] - box[3]) - spread[0]
    y = max(box[1] - point[1], point[1] - box[4]) - spread[1]
    z = max(box[2] - point[2], point[2] - box[5]) - spread[2]
    outside = max(x, 0.0), max(y, 0.0), max(z, 0.0)
    return dot(outside, outside) + min(max(max(x, y), z), 0.0)


@inner
def _distance(farness: float) -> float:
    """Signed: negative inside, so that a link which is in a box has a way out."""
    return where(farness < 0, farness, math.sqrt(abs(farness)))


@inner
def line_to_box(start: Triple, along: Triple, box: Floats, enough: float) -> float:
    """Never more than the true distance, and within a two-thousandth of the line's length where under `enough`.

    Signed distance to a box is convex along a line, so a golden-section search finds its least value.
    """
    length, half = math.sqrt(dot(along, along)), (abs(along[0]) / 2, abs(along[1]) / 2, abs(along[2]) / 2)
    rough = _distance(_farness(plus(start, along, 0.5), half, box))
    if every(rough > enough + length / 2000):
        return rough
    low, high = 0.0, 1.0
    left, right = _farness(plus(start, along, 1 - _GOLDEN), ZERO, box), _farness(plus(start, along, _GOLDEN), ZERO, box)
    for _ in range(_NARROWINGS):
        leftwards, kept = left < right, _GOLDEN * (high - low)
        low, high = where(leftwards, low, high - kept), where(leftwards, low + kept, high)
        share = where(leftwards, high - _GOLDEN * kept, low + _GOLDEN * kept)
        new = _farness(plus(start, along, share), ZERO, box)
        left, right = where(leftwards, new, right), where(leftwards, left, new)
    return _distance(min(left, right)) - (high - low) * length


@inner
def line_to_line(start: Triple, along: Triple, other_start: Triple, other_along: Triple) -> float:
    """The distance between two segments, either of which may be a point."""
    gap = plus(start, other_start, -1.0)
    aa, bb, ab = max(dot(along, along), 1e-18), max(dot(other_along, other_along), 1e-18), dot(along, other_along)
    ag, bg = dot(along, gap), dot(other_along, gap)
    s = min(max((ab * bg - ag * bb) / max(aa * bb - ab * ab, 1e-30), 0.0), 1.0)
    t = min(max((ab * s + bg) / bb, 0.0), 1.0)
    s = min(max((ab * t - ag) / aa, 0.0), 1.0)
    between = plus(plus(gap, along, s), other_along, -t)
    return math.sqrt(dot(between, between))


@inner
def place_lines(shapes: Shapes, frames: Floats, lines: Floats) -> None:
    """Each capsule's start, and the way from there to its end, for links placed at `frames`: (capsules, 6)."""
    for index in range(len(shapes.capsules)):
        capsule = shapes.capsules[index]
        start, end, link = triple(capsule, _START), triple(capsule, _END), int(capsule[_LINK])
        if link >= 0:
            start, end = in_base(frames[link], start), in_base(frames[link], end)
        put(lines[index], 0, start)
        put(lines[index], 3, plus(end, start, -1.0))


@inner
def room_of(shapes: Shapes, pair: int, start: Triple, along: Triple, lines: Floats, enough: float) -> float:
    """A pair's distance less the clearance, with its capsule on the given line. Over `enough` it may be too low."""
    kind, index, partner = shapes.pairs[pair, 0], shapes.pairs[pair, 1], shapes.pairs[pair, 2]
    needed = shapes.capsules[index, _RADIUS] + (shapes.between_links if kind == _SELF else shapes.clearance)
    if kind == _WALLS:
        distance = -_distance(_farness(start, ZERO, shapes.boxes[0]))
    elif kind == _FLOOR:
        distance = start[2] + min(along[2], 0.0) - shapes.boxes[0, 6]
    elif kind == _KEEP_OUT:
        distance = line_to_box(start, along, shapes.boxes[partner], needed + enough)
    else:
        distance = line_to_line(start, along, triple(lines[partner], 0), triple(lines[partner], 3))
        distance -= shapes.capsules[partner, _RADIUS]
    return distance - needed


@inner
def joints_between(shapes: Shapes, pair: int) -> range:
    """The joints that move a pair's capsule, and not what it is checked against."""
    kind, index, partner = shapes.pairs[pair, 0], shapes.pairs[pair, 1], shapes.pairs[pair, 2]
    first = int(shapes.capsules[partner, _LINK]) + 1 if kind == _SELF else 0
    return range(first, int(shapes.capsules[index, _LINK]) + 1)


@inner
def fill_room(shapes: Shapes, frames: Floats, enough: float, room: Floats) -> None:
    """Work out each pair's room that is NaN, for links placed at `frames`. Over `enough` it may be too low."""
    lines = stack_like(frames, len(shapes.capsules), 6)
    place_lines(shapes, frames, lines)
    for pair in range(len(shapes.pairs)):
        if not every(room[pair] == room[pair]):
            line = lines[shapes.pairs[pair, 1]]
            room[pair] = room_of(shapes, pair, triple(line, 0), triple(line, 3), lines, enough)
