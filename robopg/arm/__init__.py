"""The arm file: joints, limits, gains and geometry, and the kinematics that follow from it."""

from robopg.arm.file import ArmSource, built_in_arms, load_arm
from robopg.arm.geometry import Box
from robopg.arm.model import Arm, Joint
from robopg.arm.placement import Placement
from robopg.arm.randomisation import Camera, Randomisation

__all__ = ["Arm", "ArmSource", "Box", "Camera", "Joint", "Placement", "Randomisation", "built_in_arms", "load_arm"]
