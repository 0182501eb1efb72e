"""A task as training, the driver and the judge all know it: where goals lie, and what counts as success."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from robopg.arm import Arm, Box
from robopg.arrays import Bools, Floats
from robopg.control.terms import POINT, POSE
from robopg.settings import Settings, unstored


def length(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))


def angle_between(pose: Floats, other: Floats) -> Floats:
    """Of two poses' orientations: (..., 7) gives (...), rad."""
    return 2 * np.arccos(np.minimum(np.abs(np.vecdot(pose[..., POINT:], other[..., POINT:])), 1))


class TaskSpec(Settings):
    name: Annotated[str, Field(max_length=200)] = "reach"
    box: Box
    """Where goals lie."""
    duration: Annotated[float, Field(gt=0, le=600)] = 3.0
    """Of an episode, s."""
    tolerance: PositiveFloat = 0.01
    """From the subject to the goal, m."""
    rest_speed: PositiveFloat | None = 0.1
    """Of every joint, rad/s. None: the arm need not be at rest."""
    rest_time: PositiveFloat = 0.1
    """All must hold for this long at the episode's end, s."""
    subject: Literal["tool", "part"] = unstored("tool")
    """What is to be at the goal."""
    turn_tolerance: PositiveFloat | None = unstored(None)
    """From the tool's orientation to the goal's, rad. With it, a goal is a pose."""
    goal_speed: NonNegativeFloat = unstored(0.0)
    """The fastest that a goal moves, m/s. If it does, `tolerance` is for the root mean square over `rest_time`."""
    airborne: Annotated[float, Field(ge=0, le=1)] = unstored(0.0)
    """The share of a part's goals that are above the table."""
    any_posture: bool = unstored(False)
    """Whether the arm may go far from its home posture."""
    judged: bool = unstored(True)
    """False if only the task's own code can tell success. A driver then gives each job its time, and no verdict."""

    @classmethod
    def on(cls, arm: Arm) -> Self:
        """The reach task."""
        return cls(box=arm.goal_box)

    @property
    def goal_size(self) -> int:
        return POSE if self.turn_tolerance else POINT

    def distance(self, subject: Floats, goal: Floats) -> Floats:
        """Points or poses, (..., 3 | 7), give (...), m."""
        return length(subject[..., :POINT] - goal[..., :POINT])

    def near(self, subject: Floats, goal: Floats) -> Bools:
        near = self.distance(subject, goal) <= self.tolerance
        return near & (angle_between(subject, goal) <= self.turn_tolerance) if self.turn_tolerance else near

    def arrived(self, subject: Floats, goal: Floats, velocity: Floats) -> Bools:
        """Whether it is near, and the arm at rest."""
        return self.near(subject, goal) & (np.abs(velocity) < (self.rest_speed or np.inf)).all(axis=-1)

    def met(self, subject: Floats, goal: Floats, velocity: Floats) -> Bools:
        """Success, from the last `rest_time` of an episode: (..., ticks, size) gives (...)."""
        if self.goal_speed:
            return np.square(self.distance(subject, goal)).mean(axis=-1) <= self.tolerance**2
        return np.asarray(self.arrived(subject, goal, velocity).all(axis=-1))
