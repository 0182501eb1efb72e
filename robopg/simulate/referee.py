"""Whether simulated episodes succeed, by the true state at every tick."""

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Bools, Floats
from robopg.control.state import Command
from robopg.control.step import ControlStep
from robopg.control.straying import PERSISTENCE, Straying
from robopg.control.task import TaskSpec, length
from robopg.simulate.task import Moment
from robopg.simulate.workbench import Handling

_ROUGH = 0.25
_SLOW = 8
"""Times `rest_speed`."""


def subject_of(task: TaskSpec, now: Moment) -> Floats:
    return now.part if task.subject == "part" else now.tool


def sparse_reward(task: TaskSpec, now: Moment) -> Floats:
    """1 at the goal, and else 0. Roughness costs 1.

    Where the arm must also rest, most of it is for slowing down. An arm that explores is never quite at rest.
    """
    near = task.near(subject_of(task, now), now.goal)
    if not task.rest_speed:
        return 1.0 * near - now.rough
    speed = (length(now.velocity) + length(now.asked)) / task.rest_speed
    return near * (0.25 + 0.75 * np.exp(-speed / _SLOW) - 0.25 * np.square(now.action).mean(axis=1) ** 0.5) - now.rough


class Referee:
    """For one episode of every copy."""

    def __init__(self, task: TaskSpec, arm: Arm, control: ControlStep, count: int, steps: int, watched: bool) -> None:
        self._task, self._arm, self._control = task, arm, control
        # Both ends of the last `rest_time` count, hence the one tick more.
        self._unjudged = steps * control.spec.timing.period - round(task.rest_time * arm.rate) - 1
        self._window: list[tuple[Floats, Floats, Floats]] = []
        self._straying = Straying(arm, control.spec.period) if watched else None
        self._astray, self._fault, self._force = np.zeros(count), np.zeros(count, bool), np.zeros(count)
        self.rough = self._fault

    def watch(self, path: Command, positions: Floats, velocities: Floats, goals: Floats, at: Handling | None) -> None:
        """One step, with ticks along the second axis."""
        first, self._unjudged = max(self._unjudged, 0), self._unjudged - positions.shape[1]
        if self._unjudged < 0:
            part = self._task.subject == "part" and at
            subject = part.part[:, first:] if part else self._control.kinematics.pose(positions[:, first:])
            goal = np.broadcast_to(goals, (*positions.shape[:2], goals.shape[2]))[:, first:]
            self._window.append((subject, goal, velocities[:, first:]))
        if self._straying:
            tick = self._arm.tick
            heard = positions[:, -1] - tick * velocities[:, -1]  # a driver hears where the arm was as it was sent that
            excess = self._straying.excess(heard - path.position[:, -1], path.velocity[:, -1], tick)
            self._astray = (self._astray + self._control.spec.period) * (excess > 0).any(axis=1)
            self._fault = self._fault | (self._astray >= PERSISTENCE)
        if at and self._arm.table:
            self._force = np.maximum(self._force, at.force)
            self.rough = (at.force > _ROUGH * self._arm.table.force) | (at.force > 0) & (self._astray > 0)

    def verdict(self, own: Bools | None) -> dict[str, Floats | Bools]:
        """`own` is the task's own, if it has one. `distance` is the root mean square over the time that is judged."""
        subject, goal, velocity = (np.concatenate(part, axis=1) for part in zip(*self._window, strict=True))
        distance = np.sqrt(np.square(self._task.distance(subject, goal)).mean(axis=1))
        met = self._task.met(subject, goal, velocity) if own is None else np.asarray(own, bool)
        fault, force = self._fault, self._force
        gentle = force <= (self._arm.table.force if self._arm.table else np.inf)
        return {"is_success": met & gentle & ~fault, "met": met, "distance": distance, "fault": fault, "force": force}
