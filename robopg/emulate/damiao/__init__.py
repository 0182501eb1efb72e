"""The device side of Damiao joint motors."""

from robopg.arm import Arm
from robopg.bus.damiao.codec import axes_of
from robopg.emulate.can.network import Network
from robopg.emulate.can.slcan import SlcanAdapter
from robopg.emulate.damiao.firmware import Firmware
from robopg.emulate.physics import Physics
from robopg.emulate.shaft import Shaft


def damiao_behind_slcan(arm: Arm, physics: Physics) -> SlcanAdapter:
    assert arm.bus
    motors = [Firmware(Shaft(physics, index, axis), arm.bus.fd) for index, axis in enumerate(axes_of(arm))]
    return SlcanAdapter(Network(motors), lawicel=arm.bus.adapter == "lawicel")
