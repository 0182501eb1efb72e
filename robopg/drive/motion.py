"""From a wanted joint speed to the set-point for the bus. Nothing else in the driver makes a set-point."""

import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Floats
from robopg.bus import Reading, Setpoint
from robopg.control.envelope import Envelope
from robopg.control.state import Command

_RAMP_ON, _SETTLED, _RAMP_OFF = 0.1, 0.5, 0.5
"""In s. The ramp on is short, since an arm that loses its support meanwhile sags until it ends."""


class Motion:
    """It starts at the measured pose with the measured torque, so taking over is smooth, motors on or off."""

    def __init__(self, arm: Arm, reading: Reading) -> None:
        self.envelope, self._dynamics = Envelope(arm), Dynamics(arm)
        self._arm, self._tick = arm, arm.tick
        self.still = np.zeros(len(arm.joints))
        self.strength = 1.0
        self.restart(reading)

    def restart(self, reading: Reading) -> None:
        arm, self._powered = self._arm, 0.0
        start = reading.position
        if reading.held is not None:  # such a servo sags from its goal, and from the measured pose would sag again
            holding = reading.enabled & (np.abs(reading.held - start) <= arm.column("limits.tracking"))
            start = np.where(holding, reading.held, start)
        self.command = Command.at_rest(start[None])
        self.limits = np.zeros(len(arm.joints), np.uint16)
        gravity = self._dynamics.gravity(reading.position)
        unpowered = gravity if arm.bus and arm.bus.brakes else 0.0  # brakes hand over their load at once
        self._first_torque = np.where(reading.enabled, reading.torque, unpowered)
        self.slack = np.abs(gravity - self._first_torque) / arm.column("kp")
        """How much further than usual the arm may be from its command while torque ramps, rad."""
        self.setpoint = Setpoint(start, self.still, self._first_torque)

    @property
    def at_rest(self) -> bool:
        return not (self.command.velocity.any() or self.command.acceleration.any())

    @property
    def settled(self) -> bool:
        """Torque has ramped on, and the arm has had time to show whether it follows."""
        return self._powered >= _SETTLED

    def look_ahead(self, velocity: Floats, reading: Reading, age: float, ticks: int) -> Command:
        """The command after that many more ticks at `velocity`."""
        path, _ = self.envelope.advance(self.command, velocity[None], reading.position[None], np.array([age]), ticks)
        return path.end()

    def advance(self, velocity: Floats, reading: Reading, age: float, grip: float | None) -> Setpoint:
        path, limits = self.envelope.advance(self.command, velocity[None], reading.position[None], np.array([age]), 1)
        self.command, self.limits = path.end(), limits[0]
        torque = self._dynamics.torque(*self.command)[0]
        if not self.settled or self.strength < 1:
            self._powered += self._tick
            share = min(1.0, self._powered / _RAMP_ON)
            torque = self.strength * (share * torque + (1 - share) * self._first_torque)
            if self.strength == 1 and self._powered >= _SETTLED / 2:
                self.slack = self.still
        self.setpoint = Setpoint(self.command.position[0], self.command.velocity[0], torque, self.strength, grip)
        return self.setpoint

    def ramp_off(self) -> None:
        self.strength, self.slack = max(0.0, self.strength - self._tick / _RAMP_OFF), self.still + np.inf
