"""Push the part across the table to a goal."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from robopg.arm import Box
from robopg.arrays import Floats
from robopg.control.task import length
from robopg.simulate.task import Fed, Moment, Task

TOLERANCE = 0.025
OF_THE_PART = (
    *("tool_position", "tool_velocity", "input(action@1)", "age(part)", "tool_error(part)", "tool_direction(part)"),
    *("difference(goal, part)", "direction(goal, part)", "command_lead"),
)


class Push(Task):
    name = "push"
    observation = OF_THE_PART
    inputs: ClassVar[Mapping[str, Fed]] = {"part": Fed()}
    action, gripper, touches, rate, preset = "planar_speed", "closed", True, 10, "push"
    success_is: ClassVar[Mapping[str, Any]] = {
        "subject": "part",
        "duration": 8,
        "tolerance": TOLERANCE,
        "rest_speed": None,
    }

    def box(self) -> Box:
        """Any height from the table's to the part's top means the same."""
        arm, (low, high) = self.arm, (self.arm.goal_box.low, self.arm.goal_box.high)
        assert arm.table
        assert arm.part
        return Box(low=(*low[:2], arm.table.top), high=(*high[:2], arm.table.top + arm.part.size[2]))

    def reward(self, now: Moment) -> Floats:
        """The dense one: the part near the goal, and the tool behind the part."""
        way = now.goal - now.part[:, :3]
        distance = length(way)
        behind = length(now.tool[:, :3] - now.part[:, :3] + 0.04 * way / (distance[:, None] + 0.01))
        return 0.5 * (distance < TOLERANCE) - np.tanh(distance / 0.15) - 0.3 * np.tanh(behind / 0.1) - now.rough
