"""The device side of Damiao joint motors."""

from robopg.arm import Arm
from robopg.bus.damiao.codec import motors_of
from robopg.emulate.can.network import Network
from robopg.emulate.can.slcan import SlcanAdapter
from robopg.emulate.damiao.firmware import Firmware
from robopg.emulate.physics import Physics


def damiao_behind_slcan(arm: Arm, physics: Physics) -> SlcanAdapter:
    assert arm.bus
    motors = [Firmware(physics, joint, motor, arm.bus.fd) for joint, motor in enumerate(motors_of(arm))]
    return SlcanAdapter(Network(motors), lawicel=arm.bus.adapter == "lawicel")
