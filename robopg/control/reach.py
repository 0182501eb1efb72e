"""The reach task as training, the driver and the judge all know it: where goals lie, and what counts as success."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat

from robopg.arm import Arm, Box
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
from robopg.arm.vectors import plus, triple
from robopg.arrays import Bools, Floats
from robopg.control.envelope import Envelope
from robopg.errors import InputError
from robopg.kernels import kernel, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, gather, scatter
from robopg.settings import Settings

GOAL = "goal"
"""The name of the task's input."""

_POSTURE_SPREAD = 0.7
_FURTHEST_FROM_HOME = 2.0
"""Of any joint, rad. Beyond that lie the solutions with the arm flipped over its own shoulder."""
_ATTEMPTS = 200


class Reach(Settings):
    name: Literal["reach"] = "reach"
    box: Box
    duration: Annotated[float, Field(gt=0, le=600)] = 3.0
    """Of an episode, s."""
    tolerance: PositiveFloat = 0.01
    """From the tool to the goal, m."""
    rest_speed: PositiveFloat = 0.1
    """Of every joint, rad/s."""
    rest_time: PositiveFloat = 0.1
    """Both must hold for this long at the episode's end, s."""

    @classmethod
    def on(cls, arm: Arm) -> Self:
        return cls(box=arm.goal_box)

    def arrived(self, distance: Floats, velocity: Floats) -> Bools:
        """Whether the tool is at the goal and at rest: (...) and (..., joints) give (...)."""
        return (distance <= self.tolerance) & (np.abs(velocity) < self.rest_speed).all(axis=-1)


@kernel
def _approach(
    chain: Chain,
    tool: Annotated[Floats, "3"],
    ranges: Annotated[Floats, "2 joints"],
    points: Annotated[Floats, "arms 3"],
    poses: PerJoint,
) -> None:
    """Take each pose's tool towards its point, by damped least squares in bounded steps."""
    joints = len(chain)
    point_parts, pose_parts = stack(3, LANES), stack(joints, LANES)
    point, pose = as_lanes(point_parts), as_lanes(pose_parts)
    frames, jacobian, step = stack_like(pose, joints, FRAME_SIZE), stack_like(pose, 3, joints), stack_like(pose, joints)
    for first in range(0, len(poses), LANES):
        gather(points, first, point_parts)
        gather(poses, first, pose_parts)
        for _ in range(40):
            place(chain, pose, frames)
            error = plus(triple(point, 0), fill_jacobian(frames, triple(tool, 0), jacobian), -1.0)
            fill_joint_step(jacobian, error, 0.03, step)
            for joint in range(joints):
                moved = pose[joint] + min(max(step[joint], -0.3), 0.3)
                pose[joint] = min(max(moved, ranges[0, joint]), ranges[1, joint])
        scatter(pose_parts, first, poses)


class Goals:
    """The points of a box that an arm's tool can reach, inside the envelope."""

    def __init__(self, arm: Arm, box: Box) -> None:
        self._name, self._box, self._chain, self._tool = arm.name, box, chain_of(arm), np.array(arm.tool, float)
        self._kinematics, self._envelope = Kinematics(arm), Envelope(arm)
        self._home = arm.column("home")
        lowest = np.maximum(self._envelope.lowest, self._home - _FURTHEST_FROM_HOME)
        self._range = np.array([lowest, np.minimum(self._envelope.highest, self._home + _FURTHEST_FROM_HOME)])

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Points drawn evenly from the reachable part of the box, and a random pose at each: (count, 3 | joints)."""
        points, poses = np.empty((0, 3)), np.empty((0, len(self._home)))
        for _ in range(_ATTEMPTS):
            drawn = rng.uniform(self._box.low, self._box.high, (2 * count + 8, 3))
            solved, found = self._solve(drawn, rng)
            points, poses = np.vstack([points, drawn[found]]), np.vstack([poses, solved[found]])
            if len(points) >= count:
                return points[:count], poses[:count]
        raise InputError(
            f"{self._name} can reach next to nothing of its goal_box, {self._box.low} to {self._box.high}."
        )

    def check(self, goal: object) -> Floats:
        """`goal` as an array, if it is a reachable point of the box."""
        try:
            point = np.array(goal, dtype=np.float64).reshape(3)
        except (TypeError, ValueError):
            raise InputError(f"A goal is three numbers, x, y and z in metres; got {goal!r:.60}.") from None
        if not self._box.contains(point):
            raise InputError(
                f"The goal {tuple(point.tolist())} is outside the region that the policy was trained on, "
                f"{self._box.low} to {self._box.high} m."
            )
        if not self._solve(np.tile(point, (32, 1)), np.random.default_rng(0))[1].any():
            raise InputError(
                f"The goal {tuple(point.tolist())} is out of {self._name}'s reach, or too near a keep-out."
            )
        return point

    def _solve(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        """Inverse kinematics, each from a random posture about home."""
        pose = self._home + rng.uniform(-_POSTURE_SPREAD, _POSTURE_SPREAD, (len(points), len(self._home)))
        _approach(self._chain, self._tool, self._range, points, pose)
        there = np.linalg.norm(points - self._kinematics.tool(pose), axis=1) < 1e-3
        return pose, there & (self._envelope.room(pose) >= 0).all(axis=1)
