"""An emulated OpenArm and a bus, joined by a cable that can misbehave."""

import numpy as np

from robopg.arm import Arm, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.bus import Setpoint, open_bus
from robopg.emulate import Lockstep
from robopg.settings import merged

OPENARM = load_arm("openarm")
HOME = OPENARM.column("home")
GRAVITY = Dynamics(OPENARM).gravity


def openarm(**changes):
    return Arm.parse(merged(OPENARM.model_dump(), changes), "test")


def holding(pose):
    return Setpoint(pose.copy(), np.zeros_like(pose), GRAVITY(pose))


class Cable:
    """A port whose `outward` and `inward` functions may change what passes."""

    name = "the cable"

    def __init__(self, port):
        self.port, self.writes = port, []
        self.outward = self.inward = lambda data: data

    def read(self):
        return self.inward(self.port.read())

    def write(self, data):
        self.writes.append(data)
        self.port.write(self.outward(data))

    def close(self):
        pass


class Rig:
    def __init__(self, arm=OPENARM, real=None, **options):
        self.arm, self.world = arm, Lockstep(real or arm, **options)
        self.clock, self.physics, self.motors = self.world.clock, self.world.physics, self.world.device.network.nodes
        self.cable = Cable(self.world.port)
        self.bus = open_bus(arm, self.cable, self.clock)

    def wait(self, seconds):
        self.clock.sleep_until(self.clock.now() + seconds)

    def start(self):
        self.setpoint = holding(self.bus.connect().position)
        self.bus.enable(self.setpoint)
        self.wait(self.arm.tick)
        self.bus.read()
        return self

    def tick(self, setpoint=None):
        self.bus.write(setpoint or self.setpoint)
        self.wait(self.arm.tick)
        return self.bus.read()

    def ages(self, ticks):
        """In ticks, of each joint's reading after each of some ticks."""
        return np.array([np.round((-self.tick().stamp + self.clock.now()) / self.arm.tick) for _ in range(ticks)])
