"""Asking the policy, and applying each answer at its fixed time."""

from collections.abc import Callable

import numpy as np

from robopg.arrays import Floats
from robopg.bus import Reading
from robopg.control.history import History
from robopg.control.state import ArmState
from robopg.control.step import ControlStep
from robopg.drive.attempt import Attempt
from robopg.drive.motion import Motion
from robopg.drive.sources import ActionSource

PATIENCE = 2.0
"""Going this long without a usable action is a fault, s."""


class Pilot:
    """An action is in force for one period and no longer. If the next is not there by then, the arm brakes."""

    def __init__(self, step: ControlStep, source: ActionSource, record: Callable[..., None]) -> None:
        self._source, self._record = source, record
        self._sequence = self.late_replies = 0
        self.latency: float | None = None
        self.failing_since: float | None = None
        """Since when no request has had a usable answer."""
        self.failure = ""
        self._still = np.zeros(len(step.spec.arm.joints))
        self.follow(step)

    def follow(self, step: ControlStep) -> None:
        """From now on, actions are those of a policy with this step."""
        self._step, self._period, self._wait = step, step.spec.timing.period, step.spec.timing.delay - 1
        self.restart()

    def restart(self) -> None:
        """Drop the action in force and the one asked for."""
        self._phase, self._velocity, self._history = 0, self._still, History(self._step.spec)
        self._asked: tuple[float, ArmState] | None = None
        self.holding = ""
        """Why the policy is not being asked."""
        self.opening: float | None = None
        """What an action has just asked of the gripper."""
        self.in_force = -1
        """The sequence number of the action being followed."""

    def stalled(self, now: float, seconds: float) -> None:
        """One long stall is nobody's failure to answer. Short ones that leave no time for any answer are."""
        self.restart()
        if self.failing_since is None or seconds > PATIENCE / 2:
            self.failing_since, self.failure = now, "The driver is missing its ticks."

    def steer(self, now: float, motion: Motion, reading: Reading, age: float, attempt: Attempt, episode: int) -> Floats:
        """This tick's joint speeds."""
        self.opening = None
        if self._phase == 0:
            self._ask(now, motion, reading, age, attempt)
        elif self._phase == self._wait and self._asked:
            self._take_answer(*self._asked, episode)
        elif self._phase == self._wait:
            self._velocity, self.in_force = self._still, -1
        self._phase = (self._phase + 1) % self._period
        return self._velocity

    def _ask(self, now: float, motion: Motion, reading: Reading, age: float, attempt: Attempt) -> None:
        if isinstance(inputs := attempt.inputs(now, reading), str):
            self._asked, self.holding, self.failing_since, self._history = None, inputs, None, History(self._step.spec)
            return
        if attempt.jumped:
            self._history = History(self._step.spec)
        command = motion.look_ahead(self._velocity, reading, age, self._wait)
        state = ArmState(reading.position[None], reading.velocity[None], np.array([age]), command, inputs)
        self._sequence += 1
        self._asked, self.holding = (now, self._history.completed(state)), ""
        self._source.send(self._sequence, self._asked[1])

    def _take_answer(self, asked: float, state: ArmState, episode: int) -> None:
        answer, problem, size = self._source.poll(self._sequence), self._source.problem, self._step.spec.action_size
        if answer is not None and answer.action.shape != (size,):
            problem, answer = f"The reply has {answer.action.size} values, and the policy has {size} actions.", None
        action, latency = answer or (None, None)
        self._record(asked, sequence=self._sequence, episode=episode, state=state, action=action, latency=latency)
        if action is None:
            self.late_replies += 1
            self._velocity, self.in_force = self._still, -1
            self.failure = problem or "The policy's reply was late."
        else:
            self._velocity, self.in_force, self.latency = self._step.velocity(state, action)[0], self._sequence, latency
            self._history.acted(action[None])
            if np.isfinite(action).all():
                opening = self._step.opening(action)
                self.failing_since, self.opening = None, None if opening is None else float(opening)
                return
            self.failure = "The policy's action is not finite."
        if self.failing_since is None:
            self.failing_since = asked
