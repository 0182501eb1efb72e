"""Many copies of an arm at its table, with the gripper and the part."""

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robopg.arm import Arm, Randomisation
from robopg.arrays import Floats
from robopg.control.task import length
from robopg.control.terms import POSE
from robopg.simulate.mechanisms import Mechanisms
from robopg.simulate.scene import FORCE_TIME, add_scene, finger_ratio, has_fingers


class Handling(NamedTuple):
    """After each tick, (arms, ticks, ...), but for the force."""

    part: Floats
    """Its pose. Empty if there is none."""
    opening: Floats
    force: Floats
    """(arms,): the greatest on the hand, N."""


class Workbench(Mechanisms):
    def __init__(self, arm: Arm, count: int, threads: int, grips: bool) -> None:
        """Unless the policy `grips`, the fingers are fixed shut, which is quicker."""
        self._gripper = arm.gripper if grips and has_fingers(arm) else None
        super().__init__(arm, count, threads)
        self._part = slice(self.model.nq - POSE * bool(arm.part), None)
        self._ratio = finger_ratio(arm) if self._gripper else 0.0
        self._span = self._gripper.open - self._gripper.closed if self._gripper else 0.0
        self.wanted = np.zeros(count)
        """The opening that each gripper is on its way to."""

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        add_scene(spec, self._arm, self._gripper is not None)

    def vary(self, ranges: Randomisation, rng: np.random.Generator) -> None:
        """Draw the parts. `reset` comes next."""
        if part := self._arm.part:
            batch, count = self._batch, len(self.wanted)
            scale = rng.uniform(*ranges.part_mass, count)
            batch.expand("body_mass")[:, -1] = self.model.body_mass[-1] * scale
            batch.expand("body_inertia")[:, -1] = self.model.body_inertia[-1] * scale[:, None]
            friction = part.friction * rng.uniform(*ranges.part_friction, (count, 1))
            batch.expand("pair_friction")[:, self.model.pair("part on table").id, :2] = friction

    def set_out(self, part: Floats | None, opening: Floats, wanted: Floats) -> None:
        """After `reset`."""
        positions = self._batch.bind("qpos")
        if part is not None:
            positions[:, self._part] = part
        positions[:, self._joints : self._part.start] = (self._ratio * self._span * opening)[:, None]
        self.wanted, self._goal = wanted, wanted * self._span
        self.handling = self._handling(positions[:, None].copy(), np.zeros((len(opening), 1, 3)))

    def follow(self, inputs: Floats) -> tuple[Floats, Floats]:
        if gripper := self._gripper:  # as `bus.grip` leads it
            lead, angle = gripper.torque / gripper.kp, self.handling.opening[:, -1] * self._span
            start = np.clip(self._goal, angle - lead, angle + lead)[:, None]
            strides = gripper.speed * self._arm.tick * np.arange(1, inputs.shape[1] + 1)
            goals = np.clip((self.wanted * self._span)[:, None], start - strides, start + strides)
            self._goal, inputs = goals[:, -1], np.concatenate([inputs, gripper.kp * goals[..., None]], axis=2)
        states = self._batch.rollout(inputs.shape[1], inputs, record=("qpos", "qvel", "sensordata"))
        self.handling = self._handling(states["qpos"], states["sensordata"])
        return states["qpos"][..., : self._joints], states["qvel"][..., : self._joints]

    def _handling(self, positions: Floats, forces: Floats) -> Handling:
        moved = positions[..., self._joints] / (self._ratio * self._span) if self._gripper else 0 * positions[..., 0]
        window = min(max(round(FORCE_TIME * self._arm.rate), 1), forces.shape[1])
        force = sliding_window_view(length(forces), window, axis=1).mean(axis=2).max(axis=1)
        return Handling(positions[..., self._part], moved, force)
