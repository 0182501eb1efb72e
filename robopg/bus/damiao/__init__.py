"""Damiao joint motors in MIT mode."""

from robopg.arm import Arm
from robopg.bus.can.slcan import Slcan
from robopg.bus.damiao.host import DamiaoBus
from robopg.bus.interface import Port
from robopg.bus.protocol import BusProtocol
from robopg.clock import Clock


def damiao_over_slcan(arm: Arm, port: Port, clock: Clock) -> DamiaoBus:
    return DamiaoBus(arm, Slcan(port), clock)


DAMIAO = BusProtocol(damiao_over_slcan)
