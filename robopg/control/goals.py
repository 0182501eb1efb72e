"""A task's goals: drawing them, and checking those that a user gives."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm, Box
from robopg.arrays import Bools, Floats
from robopg.control.postures import Postures
from robopg.control.task import TaskSpec, length
from robopg.control.terms import POINT, POSE
from robopg.errors import InputError

APART = 0.05
"""A part's goal is drawn at least this far from it, m."""
_ATTEMPTS = 200
_SLOWEST_SHARE, _FASTEST_SPIN = 0.4, 2.5


class Course(NamedTuple):
    """Goals that move: each is a blend of four corners, with weights that rise and fall, each at its own pace."""

    corners: Floats
    """(count, 4, 3)."""
    spins: Floats
    phases: Floats
    """Both (count, 4)."""

    def at(self, times: Floats) -> Floats:
        """(times,) gives (count, times, 3)."""
        weights = np.exp(1.5 * np.sin(self.spins[:, None] * times[:, None] + self.phases[:, None]))
        return weights @ self.corners / weights.sum(axis=2, keepdims=True)


class Goals:
    """A tool's goals are those of the task's box that it can reach inside the envelope. A part's are all of them."""

    def __init__(self, arm: Arm, task: TaskSpec | Box) -> None:
        """A box stands for the reach task in it."""
        self.task = task = TaskSpec(box=task) if isinstance(task, Box) else task
        self._arm, self._box, self.postures = arm, task.box, Postures(arm, task.any_posture)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Points drawn evenly from the reachable part of the box, and a random posture at each."""
        return self._enough(count, rng, lambda points: (points, *self._random_postures(points, rng)))

    def draw(self, count: int, rng: np.random.Generator, part: Floats | None = None) -> Floats:
        """Goals that stand still: (count, 3 | 7). `part` is where each one's part lies."""
        if self.task.subject == "part":
            goals = self.spots(count, rng, part, APART)
            lifted = rng.random(count) < self.task.airborne
            goals[lifted, 2] = rng.uniform(goals[lifted, 2] + self.task.tolerance, self._box.high[2])
            return goals
        if self.task.turn_tolerance:

            def poses(points: Floats) -> tuple[Floats, Floats, Bools]:
                postures, found = self._random_postures(points, rng)
                goals = self.postures.kinematics.pose(postures)
                found[found] = self.postures.best(goals[found])[1]
                return goals, postures, found & self._box.contains(goals[:, :POINT])

            return self._enough(count, rng, poses)[0]
        if self.task.any_posture:
            return self._enough(count, rng, lambda points: (points, *self.postures.best(points)))[0]
        return self.sample(count, rng)[0]

    def spots(self, count: int, rng: np.random.Generator, avoided: Floats | None = None, apart: float = 0) -> Floats:
        """Where the part may lie: evenly over the box's ground, each `apart` from its point in `avoided`."""
        spots, again = np.full((count, 3), self._lying()), np.ones(count, bool)
        for _ in range(_ATTEMPTS):
            spots[again, :2] = rng.uniform(self._box.low[:2], self._box.high[:2], (np.count_nonzero(again), 2))
            if avoided is None or not (again := length(spots[:, :2] - avoided[:, :2]) < apart).any():
                return spots
        raise InputError(f"{self._arm.name}'s goal_box is too small for two places {apart:g} m apart.")

    def courses(self, count: int, rng: np.random.Generator) -> Course:
        """Each at its fastest has up to the task's `goal_speed`, unless its corners are too close for that."""
        corners = self.sample(4 * count, rng)[0].reshape(count, 4, 3)
        course = Course(corners, rng.uniform(0.4, 1, (count, 4)), rng.uniform(0, 2 * np.pi, (count, 4)))
        times = np.linspace(0, _FASTEST_SPIN * self.task.duration, 200)
        fastest = length(np.diff(course.at(times), axis=1)).max(axis=1) / times[1]
        wanted = self.task.goal_speed * np.minimum(rng.uniform(_SLOWEST_SHARE, 1 + _SLOWEST_SHARE, count), 1)
        return course._replace(spins=course.spins * np.minimum(wanted / fastest, _FASTEST_SPIN)[:, None])

    def inside(self, goal: object) -> Floats:
        """`goal` as an array, if it is one of the task's kind and in its box."""
        size, names = self.task.goal_size, "three numbers, x, y and z in metres"
        try:
            values = np.array(goal, dtype=np.float64).reshape(size)
        except (TypeError, ValueError):
            names = "seven numbers, x, y and z in metres and then a quaternion w, x, y, z" if size == POSE else names
            raise InputError(f"A goal of {self.task.name} is {names}; got {goal!r:.60}.") from None
        if not self._box.contains(values[:POINT]):
            raise InputError(
                f"The goal {tuple(values.tolist())} is outside the region that the policy was trained on, "
                f"{self._box.low} to {self._box.high} m."
            )
        return with_unit_turn(values, "The goal") if size == POSE else values

    def check(self, goal: object) -> Floats:
        """As `inside`, and the arm must be able to get there. A part's is never lower than its middle as it lies, and
        higher only if the task lifts it."""
        values = self.inside(goal)
        if self.task.subject == "part":
            lying = self._lying()
            values[2] = max(values[2], lying) if self.task.airborne else lying
        else:
            found = self.postures.best(values[None])[1]
            if not (self.task.any_posture or self.task.turn_tolerance or found.any()):
                found = self._random_postures(np.tile(values, (32, 1)), np.random.default_rng(0))[1]
            if not found.any():
                where = f"{self._arm.name}'s reach, or too near a keep-out"
                raise InputError(f"The goal {tuple(values.tolist())} is out of {where}.")
        return values

    def _lying(self) -> float:
        assert self._arm.table
        assert self._arm.part
        return self._arm.table.top + self._arm.part.size[2] / 2

    def _random_postures(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        return self.postures.solved(points, self.postures.drawn(len(points), rng))

    def _enough(
        self, count: int, rng: np.random.Generator, attempt: Callable[[Floats], tuple[Floats, Floats, Bools]]
    ) -> tuple[Floats, Floats]:
        """`attempt` makes goals and postures of points from the box, and says which are good."""
        goals, postures = [], []
        for _ in range(_ATTEMPTS):
            goal, posture, found = attempt(rng.uniform(self._box.low, self._box.high, (2 * count + 8, 3)))
            goals.append(goal[found])
            postures.append(posture[found])
            if sum(map(len, goals)) >= count:
                return np.vstack(goals)[:count], np.vstack(postures)[:count]
        raise InputError(
            f"{self._arm.name} can reach next to nothing of its goal_box, {self._box.low} to {self._box.high}."
        )


def with_unit_turn(pose: Floats, name: str) -> Floats:
    """Rounding is put right. Any other length means that the numbers are something else."""
    if not abs((norm := length(pose[POINT:])) - 1) < 0.05:
        raise InputError(f"{name} ends in a quaternion w, x, y, z, which has length 1; this has {norm:.3g}.")
    return np.r_[pose[:POINT], pose[POINT:] / norm]
