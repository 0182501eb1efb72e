"""Whether the part lies where a policy may be left to deal with it."""

import math

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.channels import ToolSpeedChannel
from robopg.control.spec import ControlSpec
from robopg.control.task import TaskSpec, length

_AROUND, _BELOW = 0.1, 0.03
"""How far outside its region, and under the table's top, a part may be seen, m. The tool gets behind none further."""
_FINGER = 0.015


class Whereabouts:
    """Each method gives the reason for the arm to hold, if there is one."""

    def __init__(self, spec: ControlSpec, task: TaskSpec, arm: Arm) -> None:
        assert arm.table
        assert arm.part
        self._low = np.minimum(task.box.low, spec.arm.goal_box.low) - _AROUND
        self._high = np.maximum(task.box.high, spec.arm.goal_box.high) + _AROUND
        self._low[2], self._top = arm.table.top - _BELOW, arm.table.top + arm.part.size[2]
        self._radius = math.hypot(*arm.part.size[:2]) / 2 + _FINGER
        self._sinks = isinstance(spec.action, ToolSpeedChannel) and len(spec.action.scale) == 2

    def astray(self, part: Floats) -> str | None:
        if ((part[:3] < self._low) | (part[:3] > self._high)).any():
            return f"The part is at {part[:3].round(3).tolist()}, outside the region that the policy was trained on."
        return None

    def beneath(self, part: Floats, tool: Floats) -> str | None:
        """A tool that works in a plane sinks to it, whatever the policy does."""
        if self._sinks and tool[2] > self._top - _FINGER and length(part[:2] - tool[:2]) < self._radius:
            return "The part lies beneath the hand, which would come down on it."
        return None
