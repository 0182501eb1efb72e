"""Bringing up a real arm: checking its bus against the arm file, and calibrating it. Neither touches torque."""

from robopg.bringup.calibrating import Calibration, calibrate
from robopg.bringup.checking import Checkup, check

__all__ = ["Calibration", "Checkup", "calibrate", "check"]
