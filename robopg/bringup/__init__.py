"""Bringing up a real arm: checking its bus, calibrating it, and locating its camera. None touches torque."""

from robopg.bringup.calibrating import Calibration, calibrate
from robopg.bringup.checking import Checkup, check
from robopg.bringup.locating import Location, locate_camera

__all__ = ["Calibration", "Checkup", "Location", "calibrate", "check", "locate_camera"]
