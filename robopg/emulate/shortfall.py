"""What a real servo's torque lacks of kp·error − kd·speed: its dead band, and what its motor loses with speed."""

import mujoco

from robopg.arm import Joint


class Shortfall:
    """Of one joint. `aim` follows each new command, and `apply` comes before each step."""

    def __init__(self, index: int, joint: Joint, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._index, self._deadband, self._back_emf = index, joint.deadband, joint.back_emf
        self._position, self._velocity, self._control = data.qpos, data.qvel, data.ctrl
        self._range, self._strongest = model.actuator_forcerange[index], joint.limits.torque
        self.aim(0.0, 0.0, self._strongest)

    def aim(self, goal: float, kp: float, most: float) -> None:
        self._goal, self._kp, self._most, self._ideal = goal, kp, most, self._control.item(self._index)

    def apply(self) -> None:
        error, lost = self._goal - self._position.item(self._index), self._back_emf * self._velocity.item(self._index)
        self._control[self._index] = self._ideal - self._kp * min(max(error, -self._deadband), self._deadband)
        for end, stalled in enumerate((-self._most, self._most)):
            self._range[end] = min(max(stalled - lost, -self._strongest), self._strongest)
