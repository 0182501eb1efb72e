"""An emulated arm and a bus, joined by a cable that can misbehave."""

from pathlib import Path

import numpy as np

from robopg.arm import Arm, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.bus import Setpoint, open_bus
from robopg.emulate import Lockstep, judge
from robopg.settings import merged

TEST_ARMS = sorted((Path(__file__).parents[1] / "arms").glob("*.toml"))
OPENARM = load_arm("openarm")
HOME = OPENARM.column("home")
GRAVITY = Dynamics(OPENARM).gravity


def changed(arm, **changes):
    return Arm.parse(merged(arm.model_dump(), changes), "test")


def openarm(**changes):
    return changed(OPENARM, **changes)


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

    def set_baud(self, baud):
        self.port.set_baud(baud)

    def close(self):
        pass


class Rig:
    def __init__(self, arm=OPENARM, real=None, **options):
        self.arm, self.world = arm, Lockstep(real or arm, **options)
        self.clock, self.physics, self._gravity = self.world.clock, self.world.physics, Dynamics(arm).gravity
        self.cable = Cable(self.world.port)
        self.bus = open_bus(arm, self.cable, self.clock)

    @property
    def motors(self):
        """On a CAN bus."""
        return self.world.device.network.nodes

    def verdict(self):
        return judge(self.world.record(), self.arm)

    def holding(self, pose):
        return Setpoint(pose.copy(), np.zeros_like(pose), self._gravity(pose))

    def run(self, seconds, setpoint=None):
        return [self.tick(setpoint) for _ in range(round(seconds / self.arm.tick))]

    def glide(self, joint, distance, seconds=1.0):
        """Smoothly, from rest to rest."""
        start, way = self.setpoint.position, np.eye(len(self.arm.joints))[joint] * distance
        for turn in np.linspace(0, 2 * np.pi, round(seconds / self.arm.tick) + 1):
            self.setpoint = self.holding(start + way * (turn - np.sin(turn)) / (2 * np.pi))
            reading = self.tick(self.setpoint._replace(velocity=way * (1 - np.cos(turn)) / seconds))
        return reading

    def wait(self, seconds):
        self.clock.sleep_until(self.clock.now() + seconds)

    def start(self):
        self.setpoint = self.holding(self.bus.connect().position)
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
