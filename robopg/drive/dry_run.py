"""A bus that listens to the real arm once, and then only pretends."""

import numpy as np

from robopg.bus import Bus, Reading, Setpoint
from robopg.clock import Clock


class DryRunBus:
    """The pretended arm starts where the real one is, and follows every set-point exactly. None reaches the motors."""

    def __init__(self, bus: Bus, clock: Clock) -> None:
        self._bus, self._clock = bus, clock

    def connect(self) -> Reading:
        self._reading = self._bus.connect()
        return self._reading

    def enable(self, setpoint: Setpoint) -> None:
        self.write(setpoint)

    def write(self, setpoint: Setpoint) -> None:
        on = np.ones(len(setpoint.position), bool)
        self._reading = self._reading._replace(
            position=setpoint.position, velocity=setpoint.velocity, torque=setpoint.torque, enabled=on
        )
        if setpoint.grip is not None:
            self._reading = self._reading._replace(grip=setpoint.grip)
        self.poll()

    def poll(self) -> None:
        self._reading = self._reading._replace(stamp=np.full_like(self._reading.stamp, self._clock.now()))

    def read(self) -> Reading:
        return self._reading

    def disable(self) -> None:
        self._reading = self._reading._replace(enabled=np.zeros_like(self._reading.enabled))

    def close(self) -> None:
        self._bus.close()
