"""The supervisor's states, and the ways between them."""

from enum import StrEnum
from typing import NamedTuple

from robopg.arrays import Flags, Floats
from robopg.bus import Reading, Setpoint


class State(StrEnum):
    OFF = "off"
    """Torque has not gone on, or the arm is parked."""
    ENABLING = "enabling"
    """Holding the measured pose while the feed-forward ramps in."""
    HOMING = "homing"
    WAITING = "waiting"
    """Holding until there is a goal."""
    RUNNING = "running"
    PAUSED = "paused"
    """Holding through a gap in actions or measurements. The job goes on when it closes."""
    FAULT = "fault"
    """Holding until the user resets it."""
    STOPPING = "stopping"
    """Braking, in order to leave."""
    HELD = "held"
    """The driver has left, and the servos hold their last command."""
    PARKING = "parking"
    RELEASING = "releasing"
    """At rest, while torque ramps off."""


_ANYWHERE = {State.FAULT, State.STOPPING}
TRANSITIONS = {
    State.OFF: {State.ENABLING},
    State.ENABLING: {State.HOMING, State.WAITING, *_ANYWHERE},
    State.HOMING: {State.WAITING, *_ANYWHERE},
    State.WAITING: {State.HOMING, State.RUNNING, State.PARKING, *_ANYWHERE},
    State.RUNNING: {State.PAUSED, State.WAITING, *_ANYWHERE},
    State.PAUSED: {State.RUNNING, State.WAITING, *_ANYWHERE},
    State.PARKING: {State.RELEASING, *_ANYWHERE},
    State.RELEASING: {State.OFF, State.STOPPING},
    State.FAULT: {State.ENABLING, State.STOPPING},
    State.STOPPING: {State.HELD},
    State.HELD: set(),
}


class Status(NamedTuple):
    """The last tick, for other threads to look at."""

    state: State
    cause: str
    """Why the supervisor is in this state."""
    reading: Reading
    setpoint: Setpoint
    limits: Flags
    goal: Floats | None
    distance: float | None
    """From the measured tool point to the goal, m."""
    episodes: int
    reached: int
    ticks: int
    missed_ticks: int
    late_replies: int
    latency: float | None
    """Of the last reply, s."""
