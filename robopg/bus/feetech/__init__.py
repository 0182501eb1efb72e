"""Feetech servos of the STS series."""

from robopg.bus.feetech.family import Feetech
from robopg.bus.registers import protocol_for

FEETECH = protocol_for(Feetech())
