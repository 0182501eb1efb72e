"""How near a pose is to what the envelope guards, and which way leads away from it."""

import numpy as np

from robopg.arm.kinematics import place
from robopg.arrays import Floats, kernel
from robopg.control.clearance import Shapes, fill_room
from robopg.control.margins import Margins, fill_margins, new_scratch

_NUDGE = 0.01


@kernel()
def room_at(margins: Margins, poses: Floats) -> Floats:
    scratch, room = new_scratch(margins), np.empty((len(poses), len(margins.shapes.pairs)))
    for row in range(len(poses)):
        fill_margins(margins, poses[row], False, scratch, room[row])
    return room


@kernel()
def repulsion_at(margins: Margins, poses: Floats, near: float) -> Floats:
    scratch, push = new_scratch(margins), np.zeros(poses.shape)
    capsules, boxes, pairs, clearance = margins.shapes
    room, nudged = np.empty(len(pairs)), np.empty(len(pairs))
    for row in range(len(poses)):
        fill_margins(margins, poses[row], False, scratch, room)
        close = np.flatnonzero(room < near)
        shapes = Shapes(capsules, boxes, pairs[close], clearance)
        for joint in range(poses.shape[1] if len(close) else 0):
            poses[row, joint] += _NUDGE
            place(margins.chain, poses[row], scratch.frames)
            fill_room(shapes, scratch.frames, scratch.lines, nudged)
            poses[row, joint] -= _NUDGE
            for index, pair in enumerate(close):
                push[row, joint] += (1 - room[pair] / near) * (nudged[index] - room[pair]) / _NUDGE
    return push
