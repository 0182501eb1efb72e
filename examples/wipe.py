"""A task of your own, for a table with no part on it. docs/tasks.md trains and drives it."""

import numpy as np

from robopg.arm import Box
from robopg.simulate import Task

RADIUS = 0.04


class Wipe(Task):
    """Rub in circles round the goal, with the hand down on the table."""

    observation = ("tool_error(goal)", "tool_direction(goal)", "tool_velocity")
    action, gripper, touches, rate, preset = "tool_speed", "closed", True, 10, "pick"
    tool_speed = 0.15
    success_is = {"duration": 5}  # noqa: RUF012

    def box(self):
        """Goals lie on the table."""
        low, high, top = self.arm.goal_box.low, self.arm.goal_box.high, self.arm.table.top
        return Box(low=(*low[:2], top), high=(*high[:2], top + 0.01))

    def start(self, goals, count, rng, training):
        self.before, self.wiped = None, np.zeros(count)
        return super().start(goals, count, rng, training)

    def reward(self, now):
        x, y, _ = (now.tool[:, :3] - now.goal).T
        way, height = x + 1j * y, now.tool[:, 2] - self.arm.table.top
        turned = 0 if self.before is None else np.angle(way / self.before)
        off = np.abs(np.abs(way) - RADIUS) + np.maximum(height - 0.008, 0)
        self.before, self.wiped = way, self.wiped + turned * (off < 0.015)
        rubbing = now.force > 0
        return 80 * turned * np.abs(way) * np.exp(-off / 0.02) - np.tanh(off / 0.1) + 0.3 * rubbing - now.rough

    def success(self, now):
        """A whole turn."""
        return self.wiped > 2 * np.pi
