"""The gripper: one light joint between two stops."""

import mujoco

from robopg.arm import Arm
from robopg.arm.wiring import Gripper
from robopg.emulate.record import Target
from robopg.simulate.scene import FINGER_DAMPING, FINGER_INERTIA, finger_ratio


class Fingers:
    """They start closed, and touch nothing. Narrow `stops` to put something between them."""

    def __init__(self, gripper: Gripper) -> None:
        self.stops = sorted((gripper.closed, gripper.open))
        self.position, self.velocity, self.torque = gripper.closed, 0.0, 0.0
        self.target, self.enabled, self.push = Target(), False, 0.0

    def step(self, seconds: float) -> None:
        target, (low, high) = self.target, self.stops
        drive = target.kp * (target.position - self.position) + target.kd * target.velocity + target.torque
        # Damping is taken at the end of the step, which keeps any kd stable.
        momentum, mass = FINGER_INERTIA * self.velocity + seconds * self.push, FINGER_INERTIA + seconds * FINGER_DAMPING
        free = (momentum + seconds * drive) / (mass + seconds * target.kd)
        torque = _within(drive - target.kd * free, target.most_torque)
        position = min(max(self.position + seconds * (momentum + seconds * torque) / mass, low), high)
        self.position, self.velocity = position, (position - self.position) / seconds
        self.torque = _within(drive - target.kd * self.velocity, target.most_torque)


class GraspingFingers(Fingers):
    """Those of a scene, which MuJoCo moves: the joint and the servo after the arm's own."""

    def __init__(self, arm: Arm, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        assert arm.gripper
        super().__init__(arm.gripper)
        self._model, self._data, self._index = model, data, len(arm.joints)
        self._closed, self._ratio = arm.gripper.closed, finger_ratio(arm)

    def step(self, seconds: float) -> None:
        """Read what MuJoCo's last step did, and set up its next."""
        model, data, index, target = self._model, self._data, self._index, self.target
        self.position = self._closed + data.qpos.item(index) / self._ratio
        self.velocity, self.torque = data.qvel.item(index) / self._ratio, data.actuator_force.item(index)
        model.actuator_biasprm[index, 1:3] = -target.kp, -target.kd
        model.actuator_forcerange[index] = -min(target.most_torque, 1e6), min(target.most_torque, 1e6)
        model.jnt_range[index] = sorted(self._ratio * (stop - self._closed) for stop in self.stops)
        data.ctrl[index] = target.kp * (target.position - self._closed) + target.kd * target.velocity + target.torque
        data.qfrc_applied[index] = self.push / self._ratio


def _within(value: float, most: float) -> float:
    return min(max(value, -most), most)
