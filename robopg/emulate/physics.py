"""The simulated arm, as the firmware of any bus meets it: joints to measure, switch and command."""

import random
from collections import deque
from collections.abc import Sequence
from typing import Annotated

import mujoco
import numpy as np
from pydantic import Field

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.emulate.record import Event, Kind, Sample, Target, Witness
from robopg.errors import InputError
from robopg.settings import Settings
from robopg.simulate.model import build_model

STEP = 0.001
_STEPS_A_SAMPLE = 4


class Mismatch(Settings):
    """How the emulated arm differs from its arm file."""

    mass: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    """Scales every link's mass and inertia."""
    friction: Annotated[float, Field(ge=0, le=100)] = 1.0
    """Scales every joint's dry friction."""
    gains: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    """Scales the kp and kd that the servos are given."""
    delay: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Added before a command acts, s."""


EXACT = Mismatch()


class Physics:
    """It starts at rest with torque off. Given a `pose`, it is held there, as by a hand, until a command acts."""

    def __init__(
        self, arm: Arm, mismatch: Mismatch, seed: int, pose: Floats | None, start: float, witnesses: Sequence[Witness]
    ) -> None:
        count = len(arm.joints)
        self.model = build_model(arm, STEP)
        self.model.body_mass[:] *= mismatch.mass
        self.model.body_inertia[:] *= mismatch.mass
        self.model.dof_frictionloss[:] *= mismatch.friction
        self.data = mujoco.MjData(self.model)
        mujoco.mj_setConst(self.model, self.data)
        self.position: Floats = self.data.qpos
        self.velocity: Floats = self.data.qvel
        self.torque: Floats = self.data.actuator_force
        self.position[:] = arm.column("rest") if pose is None else _checked(arm, pose)
        self.enabled, self.time = [False] * count, start
        self._bias, self._control = self.model.actuator_biasprm, self.data.ctrl
        self._bias[:] = 0
        self._kp = [0.0] * count
        self._waiting: deque[tuple[float, int, Target]] = deque()
        self._encoders, self._random = [joint.encoder for joint in arm.joints.values()], random.Random(seed)
        self._mismatch, self._witnesses, self._held = mismatch, witnesses, pose is not None
        self._start, self._steps, self._switched = start, 0, False

    @property
    def tool(self) -> Floats:
        mujoco.mj_kinematics(self.model, self.data)
        return self.data.site_xpos[0].copy()

    def measure(self, joint: int) -> tuple[float, float, float]:
        """Position and velocity with the encoder's noise, and torque."""
        encoder, gauss = self._encoders[joint], self._random.gauss
        return (
            gauss(self.position.item(joint), encoder.noise),
            gauss(self.velocity.item(joint), encoder.speed_noise),
            self.torque.item(joint),
        )

    def switch(self, joint: int, on: bool) -> None:
        """Either way, the joint is limp at once, until its next command."""
        if on or self.enabled[joint]:
            self._tell(joint, Kind.ENABLE if on else Kind.DISABLE, Target())
            self.enabled[joint], self._switched = on, True
            self._waiting = deque(entry for entry in self._waiting if entry[1] != joint)
            self._apply(joint, Target())

    def command(self, joint: int, target: Target) -> None:
        self._tell(joint, Kind.SETPOINT, target)
        self._waiting.append((self.time + self._mismatch.delay - STEP / 2, joint, target))

    def step(self) -> None:
        if self._switched or self._steps % _STEPS_A_SAMPLE == 0:
            self.sample()
        while self._waiting and self._waiting[0][0] <= self.time:
            self._apply(*self._waiting.popleft()[1:])
            self._held = False
        if not self._held:
            mujoco.mj_step(self.model, self.data)
        self._steps += 1
        self.time = self._start + self._steps * STEP

    def sample(self) -> None:
        """Show the witnesses the present state."""
        self._switched = False
        motion = self.position.tolist(), self.velocity.tolist(), self.torque.tolist()
        sample = Sample(self.time, *motion, self._kp.copy(), self.enabled.copy(), self.tool.tolist())
        for witness in self._witnesses:
            witness.moved(sample)

    def _apply(self, joint: int, target: Target) -> None:
        kp, kd = target.kp * self._mismatch.gains, target.kd * self._mismatch.gains
        self._kp[joint], self._bias[joint, 1], self._bias[joint, 2] = target.kp, -kp, -kd
        self._control[joint] = kp * target.position + kd * target.velocity + target.torque

    def _tell(self, joint: int, kind: Kind, target: Target) -> None:
        event = Event(self.time, joint, kind, self.position.item(joint), target)
        for witness in self._witnesses:
            witness.received(event)


def _checked(arm: Arm, pose: Floats) -> Floats:
    lower, upper = arm.column("limits.lower"), arm.column("limits.upper")
    if np.shape(pose) != lower.shape or not ((lower <= pose) & (pose <= upper)).all():
        raise InputError(f"A starting pose for {arm.name} is {len(lower)} angles, each inside its joint's range.")
    return pose
