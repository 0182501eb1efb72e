"""ROBOTIS Dynamixel servos of the X series, on Protocol 2.0."""

from robopg.bus.dynamixel.family import Dynamixel
from robopg.bus.registers import protocol_for

DYNAMIXEL = protocol_for(Dynamixel())
