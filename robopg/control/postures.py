"""Inverse kinematics: postures inside the envelope that have the tool at given points or poses."""

from typing import Annotated

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import (
    FRAME_SIZE,
    Chain,
    Kinematics,
    PerJoint,
    chain_of,
    fill_jacobian,
    fill_joint_step,
    place,
)
from robopg.arm.vectors import ZERO, plus, put, triple
from robopg.arrays import Bools, Floats
from robopg.control.envelope import Envelope
from robopg.control.task import angle_between, length
from robopg.control.terms import POINT, POSE
from robopg.control.twist import LEVER, add_twist_step, fill_twist_jacobian, turn_to
from robopg.kernels import kernel, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, gather, scatter

_SPREAD = 0.7
_FURTHEST_FROM_HOME = 2.0
"""Of any joint, rad. Beyond that lie the solutions with the arm flipped over its own shoulder."""
_TRIES, _CHECKED, _LINE_SAMPLES = 32, 4, 16
_SPARE_ROOM, _SPARE_ANGLE = 0.03, 0.08
"""An arm that sags needs this much more than the envelope does, m and rad."""


@kernel
def _approach(
    chain: Chain,
    tool: Annotated[Floats, "3"],
    ranges: Annotated[Floats, "2 joints"],
    goals: Annotated[Floats, "arms size"],
    poses: PerJoint,
) -> None:
    """Take each pose's tool towards its goal, by damped least squares in bounded steps."""
    joints, size = len(chain), goals.shape[1]
    goal_parts, pose_parts = stack(size, LANES), stack(joints, LANES)
    goal, pose = as_lanes(goal_parts), as_lanes(pose_parts)
    frames, jacobian, step = stack_like(pose, joints, FRAME_SIZE), stack_like(pose, 6, joints), stack_like(pose, joints)
    twist = stack_like(pose, 6)
    for first in range(0, len(poses), LANES):
        gather(goals, first, goal_parts)
        gather(poses, first, pose_parts)
        for _ in range(40):
            place(chain, pose, frames)
            if size == POINT:
                error = plus(triple(goal, 0), fill_jacobian(frames, triple(tool, 0), jacobian), -1.0)
                fill_joint_step(jacobian, error, 0.03, step)
            else:
                put(twist, 0, plus(triple(goal, 0), fill_twist_jacobian(frames, triple(tool, 0), jacobian), -1.0))
                put(twist, 3, plus(ZERO, turn_to((goal[3], goal[4], goal[5], goal[6]), frames), LEVER))
                for joint in range(joints):
                    step[joint] = 0.0
                add_twist_step(jacobian, twist, 0.02, step)
            for joint in range(joints):
                moved = pose[joint] + min(max(step[joint], -0.3), 0.3)
                pose[joint] = min(max(moved, ranges[0, joint]), ranges[1, joint])
        scatter(pose_parts, first, poses)


class Postures:
    """Goals are (count, 3 | 7), and postures (count, joints)."""

    def __init__(self, arm: Arm, any_posture: bool = False) -> None:
        self._chain, self._tool, self.home = chain_of(arm), np.array(arm.tool, float), arm.column("home")
        self.kinematics, self.envelope, self._any = Kinematics(arm), Envelope(arm), any_posture
        furthest = np.inf if any_posture else _FURTHEST_FROM_HOME
        lowest = np.maximum(self.envelope.lowest, self.home - furthest)
        self._range = np.array([lowest, np.minimum(self.envelope.highest, self.home + furthest)])
        # A policy was trained on the postures that these lead to, so they are the same everywhere.
        spread = np.modf(np.arange(1, _TRIES + 1)[:, None] * _roots(len(self.home)))[0]
        wide = np.linspace(0, 2, _TRIES).clip(max=1)[:, None]
        self._seeds = self.home + wide * (lowest + spread * (self._range[1] - lowest) - self.home)

    def clear(self, postures: Floats) -> Bools:
        return np.asarray((self.envelope.room(postures) >= 0).all(axis=1)).reshape(postures.shape[:-1])

    def drawn(self, count: int, rng: np.random.Generator) -> Floats:
        """At random, and not checked: about home, or from the whole range."""
        shape = count, len(self.home)
        if self._any:
            return rng.uniform(self._range[0], self._range[1], shape)
        return self.home + rng.uniform(-_SPREAD, _SPREAD, shape)

    def solved(self, goals: Floats, starts: Floats) -> tuple[Floats, Bools]:
        """One from each start, and whether it is at its goal and clear."""
        postures = starts.copy()
        _approach(self._chain, self._tool, self._range, np.ascontiguousarray(goals), postures)
        tool = self.kinematics.pose(postures)
        found = length(goals[:, :POINT] - tool[:, :POINT]) < 1e-3
        if goals.shape[1] == POSE:
            found &= angle_between(goals, tool) < 0.01
        found[found] = self.clear(postures[found])
        return postures, found

    def best(self, goals: Floats) -> tuple[Floats, Bools]:
        """For each goal, whatever the arm's state: near home, with room to spare, and at best a clear way."""
        count, rows = len(goals), np.arange(len(goals))[:, None]
        postures, found = self.solved(np.repeat(goals, _TRIES, axis=0), np.tile(self._seeds, (count, 1)))
        costs: Floats = np.full(len(postures), np.inf)
        good = postures[found]
        tight = 1 - self.envelope.room(good).min(axis=1, initial=_SPARE_ROOM) / _SPARE_ROOM
        ends = (
            1
            - np.minimum(good - self._range[0], self._range[1] - good).min(axis=1, initial=_SPARE_ANGLE) / _SPARE_ANGLE
        )
        costs[found] = length(good - self.home) + 2 * tight + ends
        costs, postures = costs.reshape(count, _TRIES), postures.reshape(count, _TRIES, len(self.home))
        order = np.argsort(costs, axis=1, kind="stable")[:, :_CHECKED]
        costs, postures = costs[rows, order], postures[rows, order]
        usable = np.isfinite(costs)
        costs[usable] += 3 * ~self.clear(np.linspace(self.home, postures[usable], _LINE_SAMPLES)).all(axis=0)
        return postures[rows[:, 0], costs.argmin(axis=1)], usable[:, 0]


def _roots(count: int) -> Floats:
    """Their multiples, less the whole part, fill a cube evenly (Roberts's sequence)."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (count + 1))
    return ratio ** -np.arange(1.0, count + 1)
