"""Grasp the part and carry it to a goal, on the table or above it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from robopg.arm import Box
from robopg.arrays import Floats
from robopg.control.goals import Goals
from robopg.control.task import length
from robopg.simulate.task import Moment, Start, Task
from robopg.simulate.tasks.push import OF_THE_PART, TOLERANCE, Push

_GRASPED_STARTS = 0.4


class Pick(Task):
    name = "pick"
    observation = (*OF_THE_PART, "input(gripper)", "tool_error(goal)", "tool_direction(goal)")
    inputs = Push.inputs
    action, gripper, touches, rate, preset = "tool_speed", "action", True, 10, "pick"
    success_is: ClassVar[Mapping[str, Any]] = {**Push.success_is, "duration": 6, "airborne": 0.5}

    def box(self) -> Box:
        assert self.arm.table
        return Box(low=(*self.arm.goal_box.low[:2], self.arm.table.top), high=self.arm.goal_box.high)

    def start(self, goals: Goals, count: int, rng: np.random.Generator, training: bool) -> Start:
        """In training, some begin with the part in hand: a grasp is worth learning only once carrying pays."""
        start = super().start(goals, count, rng, training)
        if (held := (rng.random(count) < _GRASPED_STARTS) & training).any():
            assert start.part is not None
            start.position[held] = self.postures_at(goals, goals.draw(count, rng)[held] + np.array([0, 0, 0.02]))
            start.part[held] = goals.postures.kinematics.pose(start.position[held])
            start.opening[held], start.closing[held] = self._grasp, True
        return start

    def reward(self, now: Moment) -> Floats:
        """In stages: the open hand at the part, the fingers shut on it, the part at the goal. Roughness costs."""
        reach, carry = length(now.tool[:, :3] - now.part[:, :3]), length(now.goal - now.part[:, :3])
        width = now.opening / self._grasp
        held = (reach < TOLERANCE) & (width > 0.6) & (width < 1.5) & (now.action[:, -1] < 0.6 * self._grasp)
        approach = 0.6 - 4 * reach - 0.2 * np.tanh(reach / 0.03) + 0.1 * np.minimum(width / 2, 1)
        carrying = 0.9 + 0.5 * (2 - np.tanh(carry / 0.15) - np.tanh(carry / 0.03)) + 0.3 * (carry < 0.6 * TOLERANCE)
        return (
            np.where(held, carrying, np.maximum(approach, -1)) / 2
            - 0.6 * now.rough
            - 0.02 * np.vecdot(now.change[:, :3], now.change[:, :3])
        )

    @cached_property
    def _grasp(self) -> float:
        """About the opening at which the fingers meet the part."""
        hand, gripper, part = self.arm.hand, self.arm.gripper, self.arm.part
        assert hand
        assert gripper
        assert part
        finger, gap = hand.fingers[0], min(part.size[:2]) / min(len(hand.fingers), 2)
        lever = length(np.cross(finger.axis, np.subtract(self.arm.tool, finger.position))) / length(
            np.array(finger.axis)
        )
        return float(gap / (hand.travel or lever * abs(gripper.open - gripper.closed)))
