"""An emulated native controller, and a host that moves its arm through the envelope."""

from pathlib import Path

import numpy as np

from robopg.arm import load_arm
from robopg.bus import open_bus
from robopg.drive.motion import Motion
from robopg.emulate import Lockstep, judge
from tests.bus.rig import Cable

FR3 = load_arm("fr3")
HOME_BUILT = load_arm(Path(__file__).parents[2] / "arms" / "native.toml")


class Bench:
    """Unlike injected faults, trouble on its `cable` leaves the controller's own set-points in view of the judge."""

    def __init__(self, arm=FR3, real=None, **options):
        self.arm, self.world = arm, Lockstep(real or arm, **options)
        self.clock, self.physics, self.device = self.world.clock, self.world.physics, self.world.device
        self.cable, self.speed = Cable(self.world.port), arm.column("limits.speed")
        self.bus = open_bus(arm, self.cable, self.clock)

    def wait(self, seconds):
        self.clock.sleep_until(self.clock.now() + seconds)

    def start(self):
        """As a new host."""
        self.bus = open_bus(self.arm, self.cable, self.clock)
        self.motion = Motion(self.arm, self.bus.connect())
        self.bus.enable(self.motion.setpoint)
        while not self.motion.settled:
            self.tick()
        return self

    def tick(self, velocity=0.0, grip=None):
        reading = self.bus.read()
        age = self.clock.now() - reading.stamp.min()
        self.bus.write(self.motion.advance(velocity + self.motion.still, reading, age, grip))
        self.wait(self.arm.tick)

    def run(self, seconds, velocity=0.0, grip=None):
        for _ in range(round(seconds / self.arm.tick)):
            self.tick(velocity, grip)
        return self.bus.read()

    def stall(self, seconds):
        """As the driver comes back from one: it measures first."""
        self.wait(seconds)
        self.bus.poll()
        self.wait(self.arm.tick)

    def held_at(self):
        record = self.world.record()
        return np.array([record.setpoints(joint)["position"][-1] for joint in range(len(self.arm.joints))])

    def violations(self):
        return judge(self.world.record(), self.arm).violations
