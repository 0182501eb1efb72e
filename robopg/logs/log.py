"""A log in memory. Times are seconds on the driver's monotonic clock."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from robopg.arm import Arm
from robopg.arrays import Bools, Flags, Floats, Integers, Singles
from robopg.control.state import ArmState, Command
from robopg.policy import Contract


class Ticks(NamedTuple):
    """A row for each bus tick: (ticks,) or (ticks, joints)."""

    time: Floats
    measured_at: Floats
    position: Floats
    velocity: Floats
    torque: Floats
    command: Command
    """What the bus was sent."""
    feedforward: Floats
    limits: Flags
    """The `Limit`s that acted."""
    episode: Integers
    """−1 outside episodes."""
    sequence: Integers
    """The decision in force, or −1 while the arm holds, homes or parks."""
    missed: Integers
    """How many ticks were skipped just before this one."""


class Decisions(NamedTuple):
    """A row for each request to the policy."""

    time: Floats
    sequence: Integers
    episode: Integers
    state: ArmState
    answered: Bools
    """Whether the reply came in time."""
    action: Singles
    """NaN where it did not."""
    latency: Floats
    """From request to reply, s. NaN where it is not known."""


class Episode(NamedTuple):
    number: int
    start: float
    end: float
    goal: tuple[float, ...]
    distance: float
    """From the tool to the goal at the end, by the encoders, m."""
    outcome: str
    """One of: reached, timed out, cancelled, fault."""


class Event(NamedTuple):
    time: float
    state: str
    text: str


@dataclass(frozen=True, eq=False)
class Log:
    path: Path
    arm: Arm
    contract: Contract
    digest: str
    """The policy file's SHA-256, in hex."""
    start: float
    """When recording began."""
    ticks: Ticks
    decisions: Decisions
    episodes: tuple[Episode, ...]
    events: tuple[Event, ...]
    cut_short: bool
    """The file was never finished, so its end is missing."""
