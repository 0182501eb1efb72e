"""The tasks that take the tool to a goal."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from robopg.arm import Box, Camera
from robopg.arm.kinematics import chain_of
from robopg.arrays import Floats
from robopg.control.goals import Goals
from robopg.control.task import angle_between, length
from robopg.simulate.task import Fed, Moment, Start, Task

_TIGHTEST_OF = 30
_JOINTS = ("joint_position", "joint_velocity", "command_velocity", "command_lead")
_TO_THE_GOAL = ("tool_error(goal)", "tool_direction(goal)", "joint_direction(goal)")


class Reach(Task):
    """Bring the tool to a point, and to rest."""

    name = "reach"
    observation: ClassVar[tuple[str, ...]] = (*_JOINTS, *_TO_THE_GOAL)

    def reward(self, now: Moment) -> Floats:
        """Nearness on a log scale, a bonus for being there and still, and slight costs on action and posture.

        Without the cost on posture, a redundant arm winds itself into its limits over a run of many goals.
        """
        distance, away = self.distance(now), self.away(now)
        speed = length(now.velocity) + length(now.asked)
        costs = (0.2 * np.vecdot(now.action, now.action) + 0.1 * np.vecdot(away, away)) / len(self.home)
        return np.exp(-distance / 0.02 - speed / 0.8) - 0.25 * np.log1p(distance / 0.01) - costs

    def distance(self, now: Moment) -> Floats:
        return length(now.tool[:, :3] - now.goal[:, :3])

    def away(self, now: Moment) -> Floats:
        return now.position - self.home


class _ByPosture(Reach):
    """Straight for the goal may lead into a limit, so `posture` shows a way through joint space."""

    preset = "anywhere"

    def distance(self, now: Moment) -> Floats:
        """On a way round, the tool may have to leave its goal. So from afar, only the rest of the way counts."""
        return np.minimum(self.error(now), 0.1) + 0.3 * np.maximum(now.way_left - 0.1, 0)

    def error(self, now: Moment) -> Floats:
        return super().distance(now)

    def away(self, now: Moment) -> Floats:
        return now.way_left[:, None]


class ReachAnywhere(_ByPosture):
    """Reach, from any posture to any point."""

    name = "reach-anywhere"
    observation = (*_JOINTS, *_TO_THE_GOAL, "tool_position", "posture_direction(posture)", "input(posture)")
    success_is: ClassVar[Mapping[str, Any]] = {"duration": 6.0, "any_posture": True}

    def box(self) -> Box:
        if self.arm.workspace.box:
            return self.arm.workspace.box
        chain = chain_of(self.arm)
        furthest = length(chain[1:, :3]).sum() + math.hypot(*self.arm.tool)
        return Box(low=tuple(chain[0, :3] - furthest), high=tuple(chain[0, :3] + furthest))


class Pose(_ByPosture):
    """Bring the tool to a point and an orientation, and to rest."""

    name = "pose"
    observation = (*_JOINTS, *_TO_THE_GOAL, "turn_direction(goal)", "posture_direction(posture)")
    success_is: ClassVar[Mapping[str, Any]] = {"duration": 4.0, "turn_tolerance": math.radians(5)}

    def error(self, now: Moment) -> Floats:
        return super().error(now) + 0.1 * angle_between(now.tool, now.goal)


class Track(Reach):
    """Keep the tool on a point that moves. It is judged after two seconds to catch up."""

    name = "track"
    observation = (
        *_JOINTS,
        *_TO_THE_GOAL,
        "joint_flow(goal, goal@4)",
        "velocity(goal, goal@4)",
        "age(goal)",
        "posture_direction(posture)",
    )
    inputs: ClassVar[Mapping[str, Fed]] = {
        "goal": Fed(camera=Camera(rate=(30, 200), delay=(0, 0.02), bias=(0, 0), noise=(0, 0.0005), hidden=(0, 0)))
    }
    success_is: ClassVar[Mapping[str, Any]] = {"duration": 5, "goal_speed": 0.25, "rest_time": 3, "rest_speed": None}
    preset = "track"

    def start(self, goals: Goals, count: int, rng: np.random.Generator, training: bool) -> Start:
        """In training, a quarter start in tight postures, where an arm gets stuck. Even draws hardly meet those."""
        start = super().start(goals, count, rng, training)
        if hard := training * count // 4:
            postures = goals.sample(_TIGHTEST_OF * hard, rng)[1]
            tightness = length(postures - self.home) - 20 * goals.postures.envelope.room(postures).min(1, initial=0.05)
            start.position[:hard] = postures[np.argsort(tightness)[-hard:]]
        return start

    def reward(self, now: Moment) -> Floats:
        """Until the arm has caught up, the way that it is shown counts most: straight for the goal may be blocked."""
        distance, away = self.distance(now), self.away(now)
        distance = np.where(now.way_left > 0, 0.04 + 0.2 * distance + 0.3 * now.way_left, distance)
        costs = (0.3 * np.vecdot(now.change, now.change) + 0.1 * np.vecdot(away, away)) / len(self.home)
        return np.exp(-distance / 0.01) - 0.25 * np.log1p(distance / 0.01) - costs
