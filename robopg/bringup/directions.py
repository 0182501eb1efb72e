"""Poses and motions in words that a person beside the arm can follow. Left and right are the arm's own."""

from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import AXIS, FRAME_SIZE, ORIGIN, Kinematics, chain_of, place
from robopg.arrays import Floats
from robopg.bringup.encoders import counts_turns
from robopg.bus.axis import axes

_WAYS = (("forward", "backward"), ("to the left", "to the right"), ("up", "down"))
_VIEWPOINTS = ("the front", "the arm's left", "above")
_TURN = np.radians(30)
_MOTOR_TURN = np.radians(90)
"""An encoder that counts no whole turns cannot tell which way half a turn went."""
_LEAST_LEVER = 0.05
"""A tool that is nearer than this to a joint's axis shows too little of its motion, m."""


class Move(NamedTuple):
    angle: float
    """From the rest pose, rad."""
    words: str


def rest_pose(arm: Arm) -> str:
    """The way from the first joint to the tool, as a few straight runs."""
    pose = arm.column("rest")
    points = np.vstack([_frames(arm)[:, ORIGIN : ORIGIN + 3], Kinematics(arm).tool(pose)])
    runs: list[tuple[str, Floats]] = []
    for name, step in zip([*list(arm.joints)[1:], "the tool"], np.diff(points, axis=0), strict=True):
        if runs and (min(map(np.linalg.norm, (step, runs[-1][1]))) < 0.02 or _way(step) == _way(runs[-1][1])):
            step = step + runs.pop()[1]
        runs.append((name, step))
    route = ", then ".join(f"{np.linalg.norm(step) * 100:.0f} cm {_way(step)} to {name}" for name, step in runs)
    angles = ", ".join(f"{name} {np.degrees(joint.rest):.0f}°" for name, joint in arm.joints.items())
    return f"From {next(iter(arm.joints))} it runs {route} ({angles if pose.any() else 'every joint at 0°'})."


def move_of(arm: Arm, index: int) -> Move:
    """A turn of one joint that leads away from its stop, and if either way is free, away from the table."""
    name, joint = list(arm.joints.items())[index]
    axis = _frames(arm)[index, AXIS : AXIS + 3]
    swing = Kinematics(arm).tool_and_jacobian(arm.column("rest"))[1][:, index]
    room = {1: joint.limits.upper - joint.rest, -1: joint.rest - joint.limits.lower}
    way = max(room, key=lambda way: (min(room[way], _TURN), way * swing[2] > _LEAST_LEVER, room[way]))
    motor = axes(arm)[index]
    angle = min(_TURN, room[way], _TURN if counts_turns(motor) else _MOTOR_TURN / motor.motor.gear)
    if np.linalg.norm(swing) >= _LEAST_LEVER:
        how = f"so that the tool moves {_way(way * swing)}"
    else:
        view = int(np.abs(axis).argmax())
        how = f"{'anticlockwise' if way * axis[view] > 0 else 'clockwise'} as seen from {_VIEWPOINTS[view]}"
    return Move(way * angle, f"turn {name} (number {index + 1} from the base) by about {np.degrees(angle):.0f}°, {how}")


def _frames(arm: Arm) -> Floats:
    frames = np.empty((len(arm.joints), FRAME_SIZE))
    place(chain_of(arm), arm.column("rest"), frames)
    return frames


def _way(vector: Floats) -> str:
    size = np.abs(vector)
    clear = [axis for axis in np.argsort(-size) if size[axis] >= size.max() / 2]
    return " and ".join(_WAYS[axis][int(vector[axis] < 0)] for axis in clear)
