"""The fixed-rate loop that drives an arm, and its supervisor."""

from robopg.drive.driver import Driver, Summary, drive
from robopg.drive.jobs import Job, Outcome
from robopg.drive.sources import ActionSource
from robopg.drive.states import State, Status

__all__ = ["ActionSource", "Driver", "Job", "Outcome", "State", "Status", "Summary", "drive"]
