"""The simulated arm, as the firmware of any bus meets it: joints to measure, switch and command."""

import random
from collections import deque
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import mujoco
import numpy as np
from pydantic import Field

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.emulate.fingers import Fingers, GraspingFingers
from robopg.emulate.record import NO_PART, Event, Kind, Sample, Target, Witness
from robopg.emulate.shortfall import Shortfall
from robopg.emulate.tabletop import Tabletop
from robopg.errors import InputError
from robopg.settings import Settings
from robopg.simulate.model import arm_spec, compiled
from robopg.simulate.scene import add_scene, has_fingers

STEP = 0.001
_STEPS_A_SAMPLE = 4
_BRAKE = 1.5
"""What a closed brake holds, in units of its motor's torque limit."""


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


class Condition(NamedTuple):
    """What injected faults make of one motor. Its firmware acts on the first four, the physics on the rest."""

    silent: bool = False
    """Its cable is out: it hears and says nothing, and goes on as it was."""
    temperature: float = 30.0
    """°C."""
    supply: float = 1.0
    """The share of its nominal voltage."""
    overloaded: bool = False
    frozen: bool = False
    jump: float = 0.0
    """These two spoil the position that it reports, not the one that its own loop uses."""
    blocked: bool = False
    push: float = 0.0


class Physics:
    """It starts at rest with torque off. Given a `pose`, it is held there, as by a hand, until a command acts.

    Where a method takes a joint, the one after the last is the gripper.
    """

    def __init__(
        self, arm: Arm, mismatch: Mismatch, seed: int, pose: Floats | None, start: float, witnesses: Sequence[Witness]
    ) -> None:
        count, spec = len(arm.joints), arm_spec(arm, STEP)
        if arm.table:
            add_scene(spec, arm, fingers=True)
        self.model = compiled(spec)
        self.model.body_mass[: count + 1] *= mismatch.mass
        self.model.body_inertia[: count + 1] *= mismatch.mass
        self.model.dof_frictionloss[:] *= mismatch.friction
        self.data = mujoco.MjData(self.model)
        mujoco.mj_setConst(self.model, self.data)
        self.position: Floats = self.data.qpos[:count]
        self.velocity: Floats = self.data.qvel[:count]
        self.torque: Floats = self.data.actuator_force[:count]
        self.position[:] = arm.column("rest") if pose is None else _checked(arm, pose)
        self.enabled, self.time = [False] * count, start
        self.fingers = Fingers(arm.gripper) if arm.gripper else None
        if has_fingers(arm):
            self.fingers = GraspingFingers(arm, self.model, self.data)
        self.tabletop = Tabletop(arm, self.model, self.data, seed) if arm.table else None
        self.conditions = [Condition()] * (count + bool(arm.gripper))
        self.meant, self.tapped = [False] * count, False
        """Whether the host means each joint to hold, and whether a twin of the device is telling that."""
        self._count, self._most_torque = count, arm.column("limits.torque").tolist()
        self._stops = self.model.jnt_range[:count].tolist() + ([self.fingers.stops] if self.fingers else [])
        self._frozen: dict[int, float] = {}
        self._bias, self._control = self.model.actuator_biasprm, self.data.ctrl
        self._bias[:], self._torque_range = 0, self.model.actuator_forcerange
        self._kp = [0.0] * count
        self._shortfalls = {
            index: Shortfall(index, joint, self.model, self.data)
            for index, joint in enumerate(arm.joints.values())
            if joint.deadband or joint.free_speed
        }
        self._waiting: deque[tuple[float, int, Target]] = deque()
        self._encoders, self._random = [joint.encoder for joint in arm.joints.values()], random.Random(seed)
        self._gains, self._responses = mismatch.gains, [joint.response for joint in arm.joints.values()]
        self._delay, self._witnesses, self._held = arm.delay + mismatch.delay, witnesses, pose is not None
        self._start, self._steps, self._switched = start, 0, False
        self._brakes = arm.column("kp").tolist() if arm.bus and arm.bus.brakes else []
        """The kp that opens each."""
        self._friction = self.model.dof_frictionloss.copy(), self.model.dof_solimp.copy()
        for joint in range(len(self._brakes)):
            self._brake(joint, closed=True)

    @property
    def tool(self) -> Floats:
        mujoco.mj_kinematics(self.model, self.data)
        return self.data.site_xpos[0].copy()

    def true_position(self, joint: int) -> float:
        return fingers.position if (fingers := self._fingers_at(joint)) else self.position.item(joint)

    def measure(self, joint: int) -> tuple[float, float, float]:
        """Position and velocity with the encoder's noise and faults, and torque."""
        if fingers := self._fingers_at(joint):
            position, velocity, torque = fingers.position, fingers.velocity, fingers.torque
        else:
            encoder, gauss, torque = self._encoders[joint], self._random.gauss, self.torque.item(joint)
            position = gauss(self.position.item(joint), encoder.noise)
            velocity = gauss(self.velocity.item(joint), encoder.speed_noise)
        if self.conditions[joint].frozen:
            position, velocity = self._frozen[joint], 0.0
        return position + self.conditions[joint].jump, velocity, torque

    def set_condition(self, joint: int, condition: Condition) -> None:
        before, self.conditions[joint], position = self.conditions[joint], condition, self.true_position(joint)
        if not before.frozen:
            self._frozen[joint] = position
        fingers = self._fingers_at(joint)
        if condition.blocked != before.blocked:
            stops = [position - 1e-4, position + 1e-4] if condition.blocked else self._stops[joint]
            if fingers:
                fingers.stops = stops
            else:
                self.model.jnt_range[joint] = stops
        if fingers:
            fingers.push = condition.push
        else:
            self.data.qfrc_applied[joint] += condition.push - before.push

    def hold(self, pose: Floats) -> None:
        """As by a hand, until a command acts."""
        self.position[:], self.velocity[:], self._held = pose, 0.0, True

    def switch(self, joint: int, on: bool) -> None:
        """Either way, the joint is limp at once, until its next command."""
        if fingers := self._fingers_at(joint):
            fingers.enabled, fingers.target = on, Target()
        elif on or self.enabled[joint]:
            self.tell(joint, Kind.ENABLE if on else Kind.DISABLE, Target(), arrived=True)
            self.enabled[joint], self._switched = on, True
            self._waiting = deque(entry for entry in self._waiting if entry[1] != joint)
            self._apply(joint, Target())

    def command(self, joint: int, target: Target) -> None:
        if fingers := self._fingers_at(joint):
            fingers.target = target
            return
        self.tell(joint, Kind.SETPOINT, target, arrived=True)
        self._waiting.append((self.time + self._delay - STEP / 2, joint, target))

    def step(self) -> None:
        if self._switched or self._steps % _STEPS_A_SAMPLE == 0:
            self.sample()
        while self._waiting and self._waiting[0][0] <= self.time:
            self._apply(*self._waiting.popleft()[1:])
            self._held = False
        if not self._held:
            for shortfall in self._shortfalls.values():
                shortfall.apply()
            mujoco.mj_step(self.model, self.data)
        if self.fingers:
            self.fingers.step(STEP)
        if self.tabletop:
            self.tabletop.step()
        self._steps += 1
        self.time = self._start + self._steps * STEP

    def sample(self) -> None:
        """Show the witnesses the present state."""
        self._switched = False
        motion = self.position.tolist(), self.velocity.tolist(), self.torque.tolist()
        motors = self._kp.copy(), self.enabled.copy(), self.meant.copy()
        gripper = [self.fingers.position, self.fingers.torque] if self.fingers else [0.0, 0.0]
        tool, top = self.tool.tolist(), self.tabletop
        part, force = (top.part.tolist(), top.force) if top else (NO_PART, 0.0)
        sample = Sample(self.time, *motion, *motors, tool, gripper, self.data.xquat[self._count].tolist(), part, force)
        for witness in self._witnesses:
            witness.moved(sample)

    def tell(self, joint: int, kind: Kind, target: Target, arrived: bool) -> None:
        """Show the witnesses an event: the device's, which has arrived, or its twin's."""
        if joint == self._count:
            return
        sent = not (arrived and self.tapped)
        if sent:
            self.meant[joint] = target.kp > 0
        event = Event(self.time, joint, kind, self.position.item(joint), sent, arrived, target)
        for witness in self._witnesses:
            witness.received(event)

    def _apply(self, joint: int, target: Target) -> None:
        response = self._responses[joint]
        kp, kd = target.kp * response.kp * self._gains, target.kd * response.kd * self._gains
        self._kp[joint], self._bias[joint, 1], self._bias[joint, 2] = target.kp, -kp, -kd
        self._control[joint] = kp * (target.position + response.bias) + kd * target.velocity + target.torque
        most = min(target.most_torque, self._most_torque[joint])
        self._torque_range[joint, 0], self._torque_range[joint, 1] = -most, most
        if shortfall := self._shortfalls.get(joint):
            shortfall.aim(target.position, kp, most)
        if self._brakes:
            self._brake(joint, closed=target.kp < 0.999 * self._brakes[joint])

    def _brake(self, joint: int, closed: bool) -> None:
        friction, softness = self._friction
        self.model.dof_frictionloss[joint] = _BRAKE * self._most_torque[joint] if closed else friction[joint]
        # MuJoCo's usual friction is soft, and would let the arm creep down.
        self.model.dof_solimp[joint, :2] = mujoco.mjMAXIMP if closed else softness[joint, :2]

    def _fingers_at(self, joint: int) -> Fingers | None:
        return self.fingers if joint == self._count else None


def _checked(arm: Arm, pose: Floats) -> Floats:
    lower, upper = arm.column("limits.lower"), arm.column("limits.upper")
    if np.shape(pose) != lower.shape or not ((lower <= pose) & (pose <= upper)).all():
        raise InputError(f"A starting pose for {arm.name} is {len(lower)} angles, each inside its joint's range.")
    return pose
