"""From a set-point to what the controller needs: that set-point, and how to stop from it."""

import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Floats
from robopg.bus.interface import Setpoint

_ABSURD = 1e6


class Stopping:
    def __init__(self, arm: Arm) -> None:
        self._dynamics = Dynamics(arm)
        acceleration = arm.column("limits.acceleration")
        self._braking, self._easing = 1 / (2 * acceleration), acceleration / (2 * arm.column("limits.jerk"))
        self._trials = np.vstack([0 * acceleration, np.diag(acceleration)])
        """Accelerations: none, and then each joint's alone."""
        self._still = np.zeros_like(self._trials)
        self.velocity = np.zeros(len(arm.joints))
        """Of the set-point before."""

    def columns(self, setpoint: Setpoint) -> Floats:
        """Call once a tick. The fields of a `Command`, in the joints' terms: (6, joints)."""
        position, velocity, torque = np.minimum(np.maximum(setpoint[:3], -_ABSURD), _ABSURD)
        change, self.velocity = velocity - self.velocity, velocity
        end = position + velocity * (np.abs(velocity) * self._braking + self._easing)
        torques = setpoint.stiffness * self._dynamics.torque(end + self._still, self._still, self._trials)
        # At rest the caller's torque is the better one: it may be ramping, or carry a load that the model lacks.
        hold = torques[0] if change.any() or velocity.any() else torque
        return np.array([position, velocity, change, torque, hold, torques[1:].diagonal() - torques[0]])
