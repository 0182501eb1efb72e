"""Someone who moves the emulated arm as the prompts say, going only by their words and MuJoCo's geometry."""

import re

import numpy as np

from robopg.arm import Arm, load_arm
from robopg.emulate import Lockstep
from robopg.settings import merged

WAYS = {"forward": (1, 0, 0), "to the left": (0, 1, 0), "up": (0, 0, 1)}
WAYS |= {"backward": (-1, 0, 0), "to the right": (0, -1, 0), "down": (0, 0, -1)}
EYES = {"the front": (1, 0, 0), "the arm's left": (0, 1, 0), "above": (0, 0, 1)}


def variant(arm, **changes):
    return Arm.parse(merged(load_arm(arm).model_dump(), changes), "test")


def motors(**changes):
    return {name: {"motor": motor} for name, motor in changes.items()}


def limp(arm):
    """Held at rest by hand, so that it stays wherever it is put."""
    arm = load_arm(arm)
    return Lockstep(arm, pose=arm.column("rest"))


class Person:
    def __init__(self, real):
        self.world, self.prompts = limp(real), []
        self.arm, self.physics = self.world.arm, self.world.physics

    def __call__(self, words):
        self.prompts.append(words)
        self.act(words)

    def act(self, words):
        if turn := re.search(r"turn (\S+) .* by about (\d+)°, (.*?)\. Hold", words):
            self.move(self.pose_for(list(self.arm.joints).index(turn[1]), np.radians(int(turn[2])), turn[3]))
        elif "the gripper" in words:
            part = re.search(r"(\d)/(\d) of the way", words)
            opening = int(part[1]) / int(part[2]) if part else float("Open" in words)
            self.physics.fingers.position = self.arm.gripper.angle(opening)
            self.wait(0.5)
        else:
            self.move(self.arm.column("rest"))

    def pose_for(self, joint, angle, how):
        pose = self.physics.position[:] = self.arm.column("rest")
        before = self.physics.tool
        if seen := re.fullmatch(r"(anti)?clockwise as seen from (.*)", how):
            way = self.physics.data.xaxis[joint] @ EYES[seen[2]] * (1 if seen[1] else -1)
        else:
            self.physics.position[joint] += 0.01
            wanted = np.sum([WAYS[word] for word in how.removeprefix("so that the tool moves ").split(" and ")], 0)
            way = (self.physics.tool - before) @ wanted
        pose[joint] += np.sign(way) * angle
        assert (self.arm.column("limits.lower") <= pose).all(), "asked to go through a stop"
        assert (pose <= self.arm.column("limits.upper")).all(), "asked to go through a stop"
        return pose

    def move(self, pose):
        self.physics.position[:] = pose
        self.wait(0.5)

    def wait(self, seconds):
        self.world.clock.sleep_until(self.world.clock.now() + seconds)
