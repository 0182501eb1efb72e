"""The device side of Feetech servos."""

from robopg.arm import Arm
from robopg.emulate.feetech.firmware import FeetechFirmware
from robopg.emulate.physics import Physics
from robopg.emulate.registers.chain import Chain


def feetech_chain(arm: Arm, physics: Physics) -> Chain:
    return Chain(FeetechFirmware, arm, physics)
