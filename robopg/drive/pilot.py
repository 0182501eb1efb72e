"""Asking the policy, and applying each answer at its fixed time."""

from collections.abc import Callable

import numpy as np

from robopg.arrays import Floats
from robopg.bus import Reading
from robopg.control.spec import GOAL, ControlSpec
from robopg.control.state import ArmState, Input
from robopg.control.step import ControlStep
from robopg.drive.motion import Motion
from robopg.drive.sources import ActionSource

PATIENCE = 2.0
"""Going this long without a usable action is a fault, s."""


class Pilot:
    """An action is in force for one period and no longer. If the next is not there by then, the arm brakes."""

    def __init__(self, spec: ControlSpec, source: ActionSource, record: Callable[..., None]) -> None:
        self._source, self._record = source, record
        self._sequence = self.late_replies = 0
        self.latency: float | None = None
        self.failing_since: float | None = None
        """Since when no request has had a usable answer."""
        self.failure = ""
        self._still = np.zeros(len(spec.arm.joints))
        self.follow(ControlStep(spec))

    def follow(self, step: ControlStep) -> None:
        """From now on, actions are those of a policy with this step."""
        self._step, self._period, self._wait = step, step.spec.timing.period, step.spec.timing.delay - 1
        self.restart()

    def restart(self) -> None:
        """Drop the action in force and the one asked for."""
        self._phase, self._velocity = 0, self._still
        self.in_force = -1
        """The sequence number of the action being followed."""

    def stalled(self, now: float, seconds: float) -> None:
        """One long stall is nobody's failure to answer. Short ones that leave no time for any answer are."""
        self.restart()
        if self.failing_since is None or seconds > PATIENCE / 2:
            self.failing_since, self.failure = now, "The driver is missing its ticks."

    def steer(self, now: float, motion: Motion, reading: Reading, age: float, goal: Floats, episode: int) -> Floats:
        """This tick's joint speeds."""
        if self._phase == 0:
            command = motion.look_ahead(self._velocity, reading, age, self._wait)
            inputs = {GOAL: Input(goal[None], np.zeros(1))}
            state = ArmState(reading.position[None], reading.velocity[None], np.array([age]), command, inputs)
            self._sequence += 1
            self._asked = now, state
            self._source.send(self._sequence, state)
        elif self._phase == self._wait:
            self._take_answer(episode)
        self._phase = (self._phase + 1) % self._period
        return self._velocity

    def _take_answer(self, episode: int) -> None:
        (asked, state), answer = self._asked, self._source.poll(self._sequence)
        if answer is not None and answer.action.shape != self._still.shape:
            answer = None
        action, latency = answer or (None, None)
        self._record(asked, sequence=self._sequence, episode=episode, state=state, action=action, latency=latency)
        if action is None:
            self.late_replies += 1
            self._velocity, self.in_force = self._still, -1
            self.failure = self._source.problem or "The policy's reply was late."
        else:
            self._velocity, self.in_force, self.latency = self._step.velocity(action), self._sequence, latency
            if np.isfinite(action).all():
                self.failing_since = None
                return
            self.failure = "The policy's action is not finite."
        if self.failing_since is None:
            self.failing_since = asked
