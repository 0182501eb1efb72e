"""Servos on one half-duplex wire, driven through a table of registers: what Dynamixel and Feetech have in common."""

from functools import partial

from robopg.bus.protocol import BusProtocol
from robopg.bus.registers.family import Family
from robopg.bus.registers.host import RegisterBus
from robopg.bus.registers.survey import survey


def protocol_for(family: Family) -> BusProtocol:
    return BusProtocol(partial(RegisterBus, family), partial(survey, family), position_only=True)
