"""The emulated table: where the part is, and how hard the hand meets things."""

import math
from collections import deque

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.goals import Goals
from robopg.control.terms import POSE
from robopg.emulate.record import NO_PART
from robopg.errors import InputError
from robopg.simulate.scene import FORCE_TIME, clear_of_the_tool, lying


class Tabletop:
    """The part starts in the middle of the goal box's ground."""

    def __init__(self, arm: Arm, model: mujoco.MjModel, data: mujoco.MjData, seed: int) -> None:
        self._arm, self._data, self._rng = arm, data, np.random.default_rng([seed, 5])
        self._forces = deque([0.0], maxlen=round(FORCE_TIME / model.opt.timestep))
        self._goals = Goals(arm, arm.goal_box)
        self.part: Floats = data.qpos[-POSE:] if arm.part else np.array(NO_PART)
        """Its true pose."""

    @property
    def force(self) -> float:
        return sum(self._forces) / len(self._forces)

    def step(self) -> None:
        self._forces.append(math.hypot(*self._data.sensordata.tolist()))

    def put_part(self, spot: ArrayLike | None = None) -> None:
        """As a person would: at x and y, or else anywhere in the goal box that is clear of the tool."""
        if self._arm.part is None:
            raise InputError(f"{self._arm.name} has no [part].")
        spots = self._goals.spots(1, self._rng, self._data.site_xpos[:1], clear_of_the_tool(self._arm))
        if spot is not None:
            spots[0, :2] = spot
        self.part[:], self._data.qvel[-6:] = lying(spots, self._rng)[0], 0
