"""The device side of Dynamixel servos."""

from robopg.arm import Arm
from robopg.emulate.dynamixel.firmware import DynamixelFirmware
from robopg.emulate.physics import Physics
from robopg.emulate.registers.chain import Chain


def dynamixel_chain(arm: Arm, physics: Physics) -> Chain:
    return Chain(DynamixelFirmware, arm, physics)
