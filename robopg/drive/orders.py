"""What other threads and signal handlers ask of the control loop, which looks once a tick."""

from dataclasses import dataclass, field

from robopg.drive.feeds import Feeds
from robopg.drive.jobs import Jobs


@dataclass
class Orders:
    jobs: Jobs = field(default_factory=Jobs)
    feeds: Feeds = field(default_factory=Feeds)
    wait: bool = False
    """With no job, hold rather than park; after a fault, stay for a reset rather than leave."""
    grip: float | None = None
    """None leaves the gripper alone."""
    cancel: bool = False
    park: bool = False
    reset: bool = False
    stop: str | None = None
    """Why to brake and leave, with the arm holding."""
